#include "bus/log/decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "bus/log/codecs.h"
#include "bus/log/event_log.h"

namespace afterglow {
namespace {

using std::string_view_literals::operator""sv;

bool StartsZstdFrame(std::string_view bytes) { return bytes.starts_with(kZstdMagic); }
bool StartsLz4Block(std::string_view bytes) { return bytes.starts_with(kLz4Magic); }
bool StartsLzfBlock(std::string_view bytes) {
  return bytes.starts_with(kLzfPlainMagic) || bytes.starts_with(kLzfPackedMagic);
}

constexpr Codec kCodecs[] = {
    {kZstdMagic, NewZstdDecoder, StartsZstdFrame},
    {"\x50\x2A\x4D\x18", NewZstdDecoder, StartsZstdFrame},  // The frame that pzstd puts first.
    {kLz4Magic, NewLz4Decoder, StartsLz4Block},
    {kSnappyMagic, NewSnappyDecoder, StartsSnappyBlock},
    {kLzfPlainMagic, NewLzfDecoder, StartsLzfBlock},
    {kLzfPackedMagic, NewLzfDecoder, StartsLzfBlock},
    {"\x1F\x8B", NewGzipDecoder, nullptr},
};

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
  return output_ != nullptr ? output_->Read(out) : 0;
}

bool Decoder::IsCut() const {
  return output_ != nullptr ? output_->IsCut() : input_.has_unread() || input_.IsCut();
}

void Decoder::DetectCodec() {
  const std::string_view head = input_.Peek(kLongestMagic);
  const Codec* codec = FindCodec(head);
  if (codec == nullptr) {
    const auto may_become = [&](const Codec& other) { return other.magic.starts_with(head); };
    if (std::ranges::any_of(kCodecs, may_become)) return;
    RefuseUnreadable(head);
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
