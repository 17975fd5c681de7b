#include "store/schema/packed_block.h"

#include <algorithm>
#include <bit>

#include "store/kv/database.h"
#include "store/model/basics.h"

namespace afterglow {
namespace {

constexpr int kWordBits = 64;

std::size_t WordsFor(std::size_t count, int width) {
  return (count * width + kWordBits - 1) / kWordBits;
}

// A column without data whose base and width suit `values`.
PackedColumn FrameOf(std::span<const std::int64_t> values) {
  if (values.empty()) return {};
  std::int64_t least = values.front();
  std::int64_t most = least;
  for (const std::int64_t value : values) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const auto range = static_cast<std::uint64_t>(WrappingSub(most, least));
  return {.base = least, .width = static_cast<std::int32_t>(std::bit_width(range))};
}

// Reads the first and last words that hold the offset, which may be the same, without a branch.
inline std::int64_t OffsetAt(const std::uint64_t* words, std::size_t index, int width) {
  const std::size_t bit = index * width;
  const std::size_t shift = bit % kWordBits;
  const std::uint64_t low = words[bit / kWordBits] >> shift;
  const std::uint64_t high = words[(bit + width - 1) / kWordBits] << 1 << (kWordBits - 1 - shift);
  return static_cast<std::int64_t>((low | high) & (~std::uint64_t{0} >> (kWordBits - width)));
}

}  // namespace

int PackedColumn::WidthOf(std::span<const std::int64_t> values) { return FrameOf(values).width; }

PackedColumn PackedColumn::Pack(std::span<const std::int64_t> values, int least_width) {
  PackedColumn column = FrameOf(values);
  const int bits = column.width = std::max(column.width, least_width);
  if (bits == 0) return column;

  column.words.resize(WordsFor(values.size(), bits));
  const std::int64_t least = column.base;
  auto out = column.words.begin();
  std::uint64_t word = 0;
  int used = 0;
  for (const std::int64_t value : values) {
    const auto offset = static_cast<std::uint64_t>(WrappingSub(value, least));
    word |= offset << used;
    used += bits;
    if (used >= kWordBits) {
      *out++ = word;
      used -= kWordBits;
      word = offset >> 1 >> (bits - used - 1);  // In two steps, as a shift by 64 is undefined.
    }
  }
  if (used > 0) *out = word;
  return column;
}

void PackedColumn::Check(std::size_t count) const {
  if (width < 0 || width > kWordBits || words.size() != WordsFor(count, width)) {
    throw StoreDamaged("a column of a task block does not match its number of rows");
  }
}

std::int64_t PackedColumn::At(std::size_t index) const {
  return width == 0 ? base : WrappingAdd(base, OffsetAt(words.data(), index, width));
}

std::vector<std::int64_t> PackedColumn::Unpack(std::size_t count) const {
  std::vector<std::int64_t> values(count, base);
  if (width == 0) return values;
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = WrappingAdd(values[i], OffsetAt(words.data(), i, width));
  }
  return values;
}

}  // namespace afterglow
