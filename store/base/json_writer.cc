#include "store/base/json_writer.h"

#include <simdjson.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>
#include <cmath>
#include <cstring>

#include "store/base/format.h"

namespace afterglow {
namespace {

constexpr std::size_t kJsonBufferBytes = 32 << 10;

// The bytes that stand for themselves in any string.
constexpr std::array<bool, 256> kPlainBytes = [] {
  std::array<bool, 256> plain = {};
  for (int byte = ' '; byte < 0x7F; ++byte) plain[byte] = byte != '"' && byte != '\\';
  return plain;
}();

// Whether eight bytes are all plain. Each subtraction sets the top bit of a byte that is too small.
bool ArePlain(const char* bytes) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  const auto zeros = [&](char byte) { return (word ^ kEach * byte) - kEach; };
  return ((zeros('"') | zeros('\\') | (word - kEach * ' ') | (word + kEach) | word) &
          kEach * 0x80) == 0;
}

// Returns its length. `out` has room for all of `text`.
std::size_t CopyPlainPrefix(std::string_view text, char* out) {
  const auto copy_word = [&](std::size_t at) {
    std::memcpy(out + at, text.data() + at, 8);
    return ArePlain(text.data() + at);
  };
  std::size_t length = 0;
  while (length + 8 <= text.size() && copy_word(length)) length += 8;
  if (length > 0 && length + 8 > text.size() && copy_word(text.size() - 8)) return text.size();
  for (; length < text.size() && kPlainBytes[static_cast<unsigned char>(text[length])]; ++length)
    out[length] = text[length];
  return length;
}

std::string JsonEscape(unsigned char code) {
  constexpr std::string_view kShort = "\"\\\r\t";
  if (const std::size_t i = kShort.find(static_cast<char>(code)); i != std::string_view::npos) {
    return {'\\', "\"\\rt"[i]};
  }
  constexpr std::string_view kHex = "0123456789abcdef";
  return {'\\', 'u', '0', '0', kHex[code / 16], kHex[code % 16]};
}

}  // namespace

std::string JsonText(const std::function<void(JsonWriter&)>& write) {
  std::string text;
  JsonWriter json([&](std::string_view piece) { text += piece; });
  write(json);
  json.Flush();
  return text;
}

JsonWriter::JsonWriter(Sink sink, JsonStyle style)
    : sink_(std::move(sink)), style_(style), buffer_(kJsonBufferBytes, '\0') {}

inline void JsonWriter::Append(std::string_view bytes) {
  if (bytes.size() > kJsonBufferBytes - used_) [[unlikely]] {
    Flush();
    if (bytes.size() > kJsonBufferBytes) return sink_(bytes);
  }
  std::copy(bytes.begin(), bytes.end(), buffer_.data() + used_);
  used_ += bytes.size();
}

[[gnu::flatten]] JsonWriter& JsonWriter::Key(std::string_view name) {
  Value(name);
  Append(":");
  if (style_ == JsonStyle::kPretty) Append(" ");
  after_key_ = true;
  return *this;
}

[[gnu::flatten]] void JsonWriter::Value(std::string_view text) {
  Separate();
  Append("\"");
  // Most texts are keys, which are plain, and too short to repay a call that copies them.
  if (text.size() <= kJsonBufferBytes - used_) {
    const std::size_t plain = CopyPlainPrefix(text, buffer_.data() + used_);
    used_ += plain;
    text.remove_prefix(plain);
  }
  if (!text.empty()) AppendEscaped(text);
  Append("\"");
}

void JsonWriter::Value(double number) {
  if (std::isfinite(number)) {
    Literal(FormatJavaDouble(number));
  } else {
    Value(FormatJavaDouble(number));
  }
}

[[gnu::noinline]] void JsonWriter::Flush() {
  if (used_ > 0) sink_({buffer_.data(), used_});
  used_ = 0;
}

void JsonWriter::Open(char bracket) {
  Literal({&bracket, 1});
  ++depth_;
  first_ = true;
}

void JsonWriter::Close(char bracket) {
  assert(depth_ > 0 && !after_key_);
  --depth_;
  if (!first_ && style_ == JsonStyle::kPretty) NewLine();
  Append({&bracket, 1});
  first_ = false;
}

void JsonWriter::Literal(std::string_view text) {
  Separate();
  Append(text);
}

[[gnu::flatten]] void JsonWriter::Integer(std::int64_t number) {
  constexpr std::size_t kMostDigits = 20;
  Separate();
  if (kJsonBufferBytes - used_ < kMostDigits) Flush();
  char* const start = buffer_.data() + used_;
  used_ += std::to_chars(start, start + kMostDigits, number).ptr - start;
}

void JsonWriter::Separate() {
  if (!after_key_ && depth_ > 0) {
    if (!first_) Append(",");
    if (style_ == JsonStyle::kPretty) NewLine();
  }
  after_key_ = false;
  first_ = false;
}

[[gnu::noinline]] void JsonWriter::NewLine() {
  Append("\n");
  for (std::size_t level = 0; level < depth_; ++level) Append("  ");
}

[[gnu::noinline]] void JsonWriter::AppendEscaped(std::string_view text) {
  std::string mended;
  if (!simdjson::validate_utf8(text)) text = mended = utf8::replace_invalid(text);
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    std::size_t taken = 1;
    if (byte == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0) {  // A C1 control.
      Append(JsonEscape(text[taken++]));
    } else if (byte == '\n') {
      Append("\\n");
    } else if (byte < 0x80 && !kPlainBytes[byte]) {
      Append(JsonEscape(byte));
    } else {
      Append(text.substr(0, 1));
    }
    const std::size_t plain =
        CopyPlainPrefix(text.substr(taken, kJsonBufferBytes - used_), buffer_.data() + used_);
    used_ += plain;
    taken += plain;
    text.remove_prefix(taken);
  }
}

}  // namespace afterglow
