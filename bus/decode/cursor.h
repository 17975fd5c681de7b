#pragma once

// Private to bus/decode.

#include <algorithm>
#include <array>
#include <bit>
#include <boost/integer.hpp>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace afterglow {

// Reads a strict subset of JSON, with no spaces, and never past the end of its text. A call that
// does not find what it asks for returns false; only Skip() then leaves the position unchanged.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  std::string_view rest() const { return {at_, left()}; }
  void Advance(std::size_t count) { at_ += count; }

  // Inlined, a comparison with a literal is a few instructions. Unless it is told that they hold,
  // the compiler takes the end of a long chain of them for cold code.
  template <std::size_t kSize>
  [[gnu::always_inline]] bool Skip(const char (&literal)[kSize]) {
    constexpr std::size_t kLength = kSize - 1;
    if (left() < kLength || !Equal<kLength>(at_, literal)) [[unlikely]]
      return false;
    at_ += kLength;
    return true;
  }

  // How many bytes ahead are the same as the start of `expected`.
  [[gnu::always_inline]] std::size_t Matching(std::string_view expected) const {
    const std::size_t limit = std::min(left(), expected.size());
    const auto same_at = [&](std::size_t offset) {
      return Marks(Load<Block>(at_ + offset) == Load<Block>(expected.data() + offset));
    };
    std::size_t count = 0;
    for (; count + 2 * sizeof(Block) <= limit; count += 2 * sizeof(Block)) {
      const std::uint32_t different = ~(same_at(count) | same_at(count + sizeof(Block)) << 16);
      if (different != 0) return count + std::countr_zero(different);
    }
    if (count + sizeof(Block) <= limit && same_at(count) == 0xffff) count += sizeof(Block);
    if (limit >= sizeof(Block) && count + sizeof(Block) > limit &&
        same_at(limit - sizeof(Block)) == 0xffff)
      return limit;
    while (count < limit && at_[count] == expected[count]) ++count;
    return count;
  }

  // A whole number that fits.
  [[gnu::always_inline]] bool Read(std::int64_t& number) {
    // All at once: a loop over the digits would mispredict its end for most numbers.
    const Block bytes = Peek();
    const std::size_t digits = std::countr_zero(Marks((bytes < '0') | (bytes > '9')));
    const Word first = std::bit_cast<std::array<Word, 2>>(bytes)[0];
    if (digits == 1) {
      number = bytes[0] - '0';
    } else if (digits == 0 || digits > sizeof(Block) || bytes[0] == '0') [[unlikely]] {
      const auto [value, length] = UnusualNumber(rest());
      number = value;
      at_ += length;
      return length > 0;
    } else if (digits <= sizeof(Word)) {
      number = EightDigits(first << (64 - 8 * digits));
    } else {
      number = EightDigits(first << (128 - 8 * digits)) * 100'000'000 +
               EightDigits(Load<Word>(at_ + digits - sizeof(Word)));
    }
    at_ += digits;
    return true;
  }

  [[gnu::always_inline]] bool Read(std::int32_t& number) {
    std::int64_t wide = 0;
    if (!Read(wide) || !std::in_range<std::int32_t>(wide)) return false;
    number = static_cast<std::int32_t>(wide);
    return true;
  }

  [[gnu::always_inline]] bool Read(bool& flag) {
    flag = Skip("true");
    return flag || Skip("false");
  }

  // A string of ASCII without escapes.
  [[gnu::always_inline]] bool Read(std::string_view& text) {
    if (!Skip("\"")) return false;
    const char* const first = at_;
    std::uint32_t stops = 0;
    while ((stops = NotPlain(Peek())) == 0) at_ += sizeof(Block);
    at_ += std::countr_zero(stops);
    text = {first, at_};
    return Skip("\"");
  }

  // A literal, such as a key, and the value after it.
  template <std::size_t kSize, class Value>
  [[gnu::always_inline]] bool Field(const char (&literal)[kSize], Value& value) {
    return Skip(literal) && Read(value);
  }

  // The same, but without the literal it succeeds and leaves `value` as it is.
  template <std::size_t kSize, class Value>
  [[gnu::always_inline]] bool OptionalField(const char (&literal)[kSize], Value& value) {
    return !Skip(literal) || Read(value);
  }

 private:
  using Word = std::uint64_t;
  static_assert(std::endian::native == std::endian::little);
  using Block = signed char __attribute__((vector_size(16)));  // Every x86-64 and arm64 has these.

  // A bit for each byte of a comparison's result.
  [[gnu::always_inline]] static std::uint32_t Marks(Block verdicts) {
#ifdef __SSE2__
    return _mm_movemask_epi8(std::bit_cast<__m128i>(verdicts));
#else
    const auto words = std::bit_cast<std::array<Word, 2>>(verdicts);
    const auto gather = [](Word word) {
      return (word & 0x8040201008040201) * 0x0101010101010101 >> 56;
    };
    return gather(words[0]) | gather(words[1]) << 8;
#endif
  }

  // The number that eight digits spell, the first being in the lowest byte.
  [[gnu::always_inline]] static std::int64_t EightDigits(Word digits) {
    digits = (digits & 0x0f0f0f0f0f0f0f0f) * (10 << 8 | 1) >> 8;
    digits = (digits & 0x00ff00ff00ff00ff) * (100 << 16 | 1) >> 16;
    return static_cast<std::int64_t>((digits & 0x0000ffff0000ffff) * (Word{10000} << 32 | 1) >> 32);
  }

  // The negative or long number that `text` starts with, and its length, which is 0 if there is
  // none.
  [[gnu::noinline, gnu::pure]] static std::pair<std::int64_t, std::size_t> UnusualNumber(
      std::string_view text) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool is_json = error == std::errc() && !text.starts_with('0') && !text.starts_with("-0");
    return {number, is_json ? end - text.data() : 0};
  }

  template <class Piece>
  [[gnu::always_inline]] static Piece Load(const char* bytes) {
    Piece piece;
    std::memcpy(&piece, bytes, sizeof piece);
    return piece;
  }

  // In pieces, of which the last may overlap, since the compiler leaves most of memcmp as a call.
  template <std::size_t kLength>
  [[gnu::always_inline]] static bool Equal(const char* a, const char* b) {
    constexpr std::size_t kPiece = std::min(std::bit_floor(kLength), sizeof(Block));
    if constexpr (kLength > kPiece) {
      constexpr std::size_t kNext = std::min(kPiece, kLength - kPiece);
      return Equal<kPiece>(a, b) && Equal<kLength - kNext>(a + kNext, b + kNext);
    } else if constexpr (kPiece == sizeof(Block)) {
      return Marks(Load<Block>(a) == Load<Block>(b)) == 0xffff;
    } else {
      using Piece = typename boost::uint_t<8 * kPiece>::exact;
      return Load<Piece>(a) == Load<Piece>(b);
    }
  }

  // The next bytes, with zeros for those past the end.
  [[gnu::always_inline]] Block Peek() const {
    if (left() < sizeof(Block)) [[unlikely]]
      return Padded(rest());
    return Load<Block>(at_);
  }

  [[gnu::noinline, gnu::pure]] static Block Padded(std::string_view text) {
    Block bytes = {};
    std::memcpy(&bytes, text.data(), text.size());
    return bytes;
  }

  // Marks quotes, backslashes, control characters and, as they are negative, bytes beyond ASCII.
  [[gnu::always_inline]] static std::uint32_t NotPlain(Block bytes) {
    return Marks((bytes == '"') | (bytes == '\\') | (bytes < ' '));
  }

  std::size_t left() const { return end_ - at_; }

  const char* at_;
  const char* end_;
};

}  // namespace afterglow
