#include "bus/log/decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "bus/log/event_log.h"

namespace afterglow {
namespace {

using std::string_view_literals::operator""sv;

std::size_t FindZstdFrame(std::string_view bytes) { return bytes.find(kZstdMagic); }
std::size_t FindLz4Block(std::string_view bytes) { return bytes.find(kLz4Magic); }
std::size_t FindLzfBlock(std::string_view bytes) {
  return std::min(bytes.find(kLzfPlainMagic), bytes.find(kLzfPackedMagic));
}
std::size_t FindSnappyBlock(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (StartsSnappyBlock(bytes.substr(at))) return at;
  }
  return std::string_view::npos;
}

constexpr Codec kCodecs[] = {
    {kZstdMagic, NewZstdDecoder, FindZstdFrame},
    {"\x50\x2A\x4D\x18", NewZstdDecoder, FindZstdFrame},  // The frame that pzstd puts first.
    {kLz4Magic, NewLz4Decoder, FindLz4Block},
    {kSnappyMagic, NewSnappyDecoder, FindSnappyBlock},
    {kLzfPlainMagic, NewLzfDecoder, FindLzfBlock},
    {kLzfPackedMagic, NewLzfDecoder, FindLzfBlock},
    {"\x1F\x8B", NewGzipDecoder, nullptr},
};

bool MayBecomeMagic(std::string_view head) {
  return std::ranges::any_of(kCodecs, [&](const Codec& codec) {
    return head.size() < codec.magic.size() && codec.magic.starts_with(head);
  });
}

struct NamedMagic {
  std::string_view magic;
  std::string_view name;
};

constexpr NamedMagic kForeignFormats[] = {
    {"\xFD\x37zXZ", "xz"},
    {"BZh", "bzip2"},
    {"7z\xBC\xAF", "7-Zip"},
    {"Rar!", "RAR"},
    {"\x04\x22\x4D\x18", "the lz4 tool, whose format is not Spark's"},
    {"\xFF\x06\0\0sNaP"sv, "a snappy tool whose format is not Spark's"},
};

void RefuseUnreadable(std::string_view head) {
  if (head.starts_with("\xFF\xFE{") || head.starts_with("\xFE\xFF\0{"sv)) {
    throw std::runtime_error("saved as UTF-16; convert it to UTF-8 (iconv -f UTF-16 -t UTF-8)");
  }
  for (const NamedMagic& format : kForeignFormats) {
    if (head.starts_with(format.magic)) {
      throw ForeignFormat(fmt::format("packed with {}; unpack it first", format.name));
    }
  }
}

}  // namespace

const Codec* FindCodec(std::string_view head) {
  for (const Codec& codec : kCodecs) {
    if (head.starts_with(codec.magic)) return &codec;
  }
  return nullptr;
}

std::size_t Decoder::Read(std::span<char> out) {
  if (output_ == nullptr) DetectCodec();
  if (output_ == &input_ && plain_head_.size() < kLongestMagic) return ReadPlainHead(out);
  return output_ != nullptr ? output_->Read(out) : 0;
}

// The magic of a format that we refuse may arrive in pieces.
std::size_t Decoder::ReadPlainHead(std::span<char> out) {
  const std::string_view fresh = input_.Peek(1).substr(0, kLongestMagic);
  if (fresh.empty()) return 0;
  RefuseUnreadable(plain_head_ + std::string(fresh));
  const std::size_t count = input_.Read(out);
  plain_head_ += fresh.substr(0, count);
  return count;
}

bool Decoder::IsCut() const {
  return output_ != nullptr ? output_->IsCut() : input_.has_unread() || input_.IsCut();
}

void Decoder::DetectCodec() {
  std::string_view head;
  while (MayBecomeMagic(head)) {
    const std::size_t wanted = head.size() + 1;
    head = input_.Peek(wanted);
    if (head.size() < wanted) return;
  }
  const Codec* codec = FindCodec(head);
  if (codec == nullptr) {
    output_ = &input_;
    return;
  }
  codec_ = codec->new_decoder(input_);
  if (codec->new_decoder != NewGzipDecoder) {
    output_ = codec_.get();
    return;
  }
  if (gzip_layers_ == kMaxNesting) {
    throw std::runtime_error(fmt::format("gzip is nested over {} deep", kMaxNesting));
  }
  inside_gzip_ = std::make_unique<Decoder>(*codec_, gzip_layers_ + 1);
  output_ = inside_gzip_.get();
}

}  // namespace afterglow
