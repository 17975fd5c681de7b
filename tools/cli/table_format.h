#pragma once

// The three ways to print a table. Each function throws what Print() throws.

#include <span>
#include <string>

#include "tools/cli/grid.h"

namespace afterglow {

// Every format prints kHundredths as a decimal: 125 is 1.25.
enum class CellType : std::uint8_t {
  kText,
  kId,
  kCount,
  kBytes,
  kMillis,
  kNanos,
  kInstant,
  kHundredths
};

struct Heading {
  std::string name;
  CellType type = CellType::kText;
};

// Each prints the grid's first columns, one for each heading.
void PrintAligned(std::span<const Heading> headings, const Grid& grid);
void PrintJson(std::span<const Heading> headings, const Grid& grid);
void PrintCsv(std::span<const Heading> headings, const Grid& grid);

}  // namespace afterglow
