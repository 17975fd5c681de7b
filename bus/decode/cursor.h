#pragma once

// Private to bus/decode.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace afterglow {

// Reads a strict subset of JSON, with no spaces, and never past the end of its text. A call that
// does not find what it asks for returns false; only Skip() then leaves the position unchanged.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  std::string_view rest() const { return {at_, left()}; }
  void Advance(std::size_t count) { at_ += count; }

  // Inlined, a comparison with a literal is a few instructions.
  template <std::size_t kSize>
  [[gnu::always_inline]] bool Skip(const char (&literal)[kSize]) {
    constexpr std::size_t kLength = kSize - 1;
    if (left() < kLength || !Equal<kLength>(at_, literal)) return false;
    at_ += kLength;
    return true;
  }

  // How many bytes ahead are the same as the start of `expected`.
  std::size_t Matching(std::string_view expected) const {
    const std::size_t limit = std::min(left(), expected.size());
    std::size_t count = 0;
    while (count + sizeof(Block) <= limit && EqualBlocks(at_ + count, expected.data() + count)) {
      count += sizeof(Block);
    }
    for (; count + sizeof(Word) <= limit; count += sizeof(Word)) {
      const Word difference = Load(at_ + count) ^ Load(expected.data() + count);
      if (difference != 0) return count + FirstByteSet(difference);
    }
    while (count < limit && at_[count] == expected[count]) ++count;
    return count;
  }

  // A whole number of up to 18 digits, which cannot overflow.
  [[gnu::always_inline]] bool Read(std::int64_t& number) {
    const bool negative = Skip("-");
    const char* const first = at_;
    std::uint64_t magnitude = 0;
    // A word at a time: a loop over the digits would mispredict its end for most numbers.
    for (std::size_t count = sizeof(Word); count == sizeof(Word); at_ += count) {
      const Word values = Peek() ^ kEach * '0';
      // A byte above 9 has its top bit set, or gets it here. A carry harms only later bytes.
      count = FirstByteSet((values | (values + kEach * (0x80 - 10))) & kEach * 0x80);
      if (count == 0) break;
      magnitude = magnitude * kPowersOfTen[count] + EightDigits(values << (64 - 8 * count));
    }
    const std::ptrdiff_t digits = at_ - first;
    if (digits == 0 || digits > 18 || (digits > 1 && *first == '0')) return false;
    number = static_cast<std::int64_t>(negative ? -magnitude : magnitude);
    return true;
  }

  [[gnu::always_inline]] bool Read(std::int32_t& number) {
    std::int64_t wide = 0;
    if (!Read(wide) || !std::in_range<std::int32_t>(wide)) return false;
    number = static_cast<std::int32_t>(wide);
    return true;
  }

  bool Read(bool& flag) {
    flag = Skip("true");
    return flag || Skip("false");
  }

  // A string of ASCII without escapes.
  [[gnu::always_inline]] bool Read(std::string_view& text) {
    if (!Skip("\"")) return false;
    const char* const first = at_;
    Word stops = 0;
    while ((stops = NotPlain(Peek())) == 0) at_ += sizeof(Word);
    at_ += FirstByteSet(stops);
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
  static constexpr Word kEach = 0x0101010101010101;
  static constexpr Word kPowersOfTen[] = {1,       10,        100,        1'000,      10'000,
                                          100'000, 1'000'000, 10'000'000, 100'000'000};

  using Block = Word __attribute__((vector_size(16)));  // Every x86-64 and arm64 has these.

  static bool EqualBlocks(const char* a, const char* b) {
    Block first;
    Block second;
    std::memcpy(&first, a, sizeof first);
    std::memcpy(&second, b, sizeof second);
    const Block difference = first ^ second;
    return (difference[0] | difference[1]) == 0;
  }

  // The number that eight digits spell, the first being in the lowest byte.
  static Word EightDigits(Word digits) {
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    return (digits * 10000 + (digits >> 32)) & 0xffffffff;
  }

  static Word Load(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  // In pieces, since the compiler leaves a longer memcmp as a call.
  template <std::size_t kLength>
  [[gnu::always_inline]] static bool Equal(const char* a, const char* b) {
    if constexpr (kLength <= sizeof(Word)) {
      return std::memcmp(a, b, kLength) == 0;
    } else {
      return Load(a) == Load(b) &&
             Equal<kLength - sizeof(Word)>(a + sizeof(Word), b + sizeof(Word));
    }
  }

  // The next bytes, with zeros for those past the end.
  Word Peek() const {
    if (left() >= sizeof(Word)) [[likely]]
      return Load(at_);
    Word word = 0;
    std::memcpy(&word, at_, left());
    return word;
  }

  static std::size_t FirstByteSet(Word word) { return std::countr_zero(word) / 8; }

  // Marks the first byte that is a quote, a backslash, a control character or beyond ASCII. Each
  // subtraction sets the top bit of a byte that is too small; its borrow harms only later bytes.
  static Word NotPlain(Word word) {
    const Word quotes = (word ^ kEach * '"') - kEach;
    const Word backslashes = (word ^ kEach * '\\') - kEach;
    const Word controls = word - kEach * ' ';
    return (quotes | backslashes | controls | word) & kEach * 0x80;
  }

  std::size_t left() const { return end_ - at_; }

  const char* at_;
  const char* end_;
};

}  // namespace afterglow
