#include "tools/cli/table_format.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "store/model/format.h"
#include "tools/api/csv_text.h"
#include "tools/api/json_writer.h"
#include "tools/cli/terminal.h"

namespace afterglow {
namespace {

constexpr std::string_view kColumnGap = "  ";
// One long text must not widen every row.
constexpr std::size_t kWidestInnerColumn = 80;
constexpr std::size_t kNarrowestLastColumn = 30;

double FromHundredths(std::int64_t number) { return static_cast<double>(number) / 100; }

std::string PlainNumber(CellType type, std::int64_t number) {
  if (type == CellType::kHundredths) return fmt::format("{:.2f}", FromHundredths(number));
  return std::to_string(number);
}

std::string InHumanUnits(CellType type, std::int64_t number) {
  constexpr std::int64_t kNanosPerMilli = 1'000'000;
  switch (type) {
    case CellType::kCount:
      return FormatCount(number);
    case CellType::kBytes:
      return FormatBytes(number);
    case CellType::kMillis:
      return FormatUiDuration(number);
    case CellType::kNanos:
      return FormatUiDuration(number / kNanosPerMilli);
    case CellType::kInstant:
      return FormatUiDate(number);
    default:
      return PlainNumber(type, number);
  }
}

std::string ShownCell(CellType type, const Grid& grid, std::size_t row, std::size_t column) {
  if (type == CellType::kText) return Printable(grid.Text(row, column).value_or("-"));
  const std::optional<std::int64_t> number = grid.Number(row, column);
  return number ? InHumanUnits(type, *number) : "-";
}

std::string TitleOf(const Heading& heading) {
  std::string title = heading.name;
  for (char& c : title) c = static_cast<char>(std::toupper(c));
  return title;
}

// The last column is cut only on a terminal, and only as far as its width asks.
std::vector<std::size_t> ColumnWidths(std::span<const Heading> headings, const Grid& grid) {
  std::vector<std::size_t> widths;
  for (const Heading& heading : headings) widths.push_back(heading.name.size());
  for (std::size_t row = 0; row < grid.size(); ++row) {
    for (std::size_t column = 0; column < headings.size(); ++column) {
      const std::string shown = ShownCell(headings[column].type, grid, row, column);
      widths[column] = std::max(widths[column], DisplayWidth(shown));
    }
  }
  std::size_t used = 0;
  for (std::size_t& width : std::span(widths).first(widths.size() - 1)) {
    width = std::min(width, kWidestInnerColumn);
    used += width + kColumnGap.size();
  }
  if (const std::optional<std::size_t> terminal = TerminalWidth(STDOUT_FILENO)) {
    widths.back() =
        std::min(widths.back(), std::max(*terminal, used + kNarrowestLastColumn) - used);
  }
  return widths;
}

template <class TextOf>
void PrintAlignedRow(std::span<const Heading> headings, std::span<const std::size_t> widths,
                     const TextOf& text_of) {
  std::string line;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::string text = Abbreviated(text_of(column), widths[column]);
    const std::size_t padding = widths[column] - DisplayWidth(text);
    const bool last = column + 1 == headings.size();
    if (headings[column].type == CellType::kText) {
      line.append(text).append(last ? 0 : padding, ' ');
    } else {
      line.append(padding, ' ').append(text);
    }
    line += last ? "\n" : kColumnGap;
  }
  Print(line);
}

std::string CsvCell(CellType type, const Grid& grid, std::size_t row, std::size_t column) {
  if (type == CellType::kText) return CsvText(grid.Text(row, column).value_or(""));
  const std::optional<std::int64_t> number = grid.Number(row, column);
  return number ? PlainNumber(type, *number) : "";
}

template <class TextOf>
void PrintCsvRow(std::size_t columns, const TextOf& text_of) {
  std::string line;
  for (std::size_t column = 0; column < columns; ++column) {
    line += text_of(column);
    line += column + 1 == columns ? '\n' : ',';
  }
  Print(line);
}

}  // namespace

void PrintAligned(std::span<const Heading> headings, const Grid& grid) {
  const std::vector<std::size_t> widths = ColumnWidths(headings, grid);
  PrintAlignedRow(headings, widths, [&](std::size_t column) { return TitleOf(headings[column]); });
  for (std::size_t row = 0; row < grid.size(); ++row) {
    PrintAlignedRow(headings, widths, [&](std::size_t column) {
      return ShownCell(headings[column].type, grid, row, column);
    });
  }
}

void PrintJson(std::span<const Heading> headings, const Grid& grid) {
  JsonWriter json(JsonPrinter{},
                  TerminalWidth(STDOUT_FILENO) ? JsonStyle::kPretty : JsonStyle::kCompact);
  const auto write = [&](const auto& cell) { cell ? json.Value(*cell) : json.Null(); };
  json.BeginArray();
  for (std::size_t row = 0; row < grid.size(); ++row) {
    json.BeginObject();
    for (std::size_t column = 0; column < headings.size(); ++column) {
      json.Key(headings[column].name);
      if (headings[column].type == CellType::kText) {
        write(grid.Text(row, column));
      } else if (const auto number = grid.Number(row, column);
                 number && headings[column].type == CellType::kHundredths) {
        json.Value(FromHundredths(*number));
      } else {
        write(number);
      }
    }
    json.EndObject();
  }
  json.EndArray();
  json.Flush();
  Print("\n");
}

void PrintCsv(std::span<const Heading> headings, const Grid& grid) {
  PrintCsvRow(headings.size(), [&](std::size_t column) { return headings[column].name; });
  for (std::size_t row = 0; row < grid.size(); ++row) {
    PrintCsvRow(headings.size(), [&](std::size_t column) {
      return CsvCell(headings[column].type, grid, row, column);
    });
  }
}

}  // namespace afterglow
