#pragma once

// A task block as it is stored. Private to this folder: others use task_block.h.

#include <boost/describe/class.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace afterglow {

// Numbers as `width`-bit offsets from the least of them. Arithmetic wraps around.
struct PackedColumn {
  std::int64_t base = 0;
  std::int32_t width = 0;
  bool relative = false;  // If so, each number is a difference from another column's.
  std::vector<std::uint64_t> words;
  bool operator==(const PackedColumn&) const = default;

  // The bits that the offsets of `values` need.
  static int WidthOf(std::span<const std::int64_t> values);
  static PackedColumn Pack(std::span<const std::int64_t> values, int least_width = 0);

  // Throws StoreDamaged unless it holds `count` numbers. Must pass before they are read.
  void Check(std::size_t count) const;
  std::int64_t At(std::size_t index) const;
  std::vector<std::int64_t> Unpack(std::size_t count) const;
};
BOOST_DESCRIBE_STRUCT(PackedColumn, (), (base, width, relative, words))

struct PackedBlock {
  std::int32_t rows = 0;
  std::vector<PackedColumn> columns;
  std::vector<PackedColumn> metrics;
  std::int32_t accumulator_rows = 0;
  std::vector<PackedColumn> accumulators;
  std::vector<std::string> texts;
  bool operator==(const PackedBlock&) const = default;
};
BOOST_DESCRIBE_STRUCT(PackedBlock, (),
                      (rows, columns, metrics, accumulator_rows, accumulators, texts))

}  // namespace afterglow
