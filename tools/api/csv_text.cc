#include "tools/api/csv_text.h"

#include "tools/api/printable.h"

namespace afterglow {

std::string CsvText(std::string_view text) {
  // A spreadsheet runs what starts like a formula, unless an apostrophe comes first.
  constexpr std::string_view kFormulaStarts = "=+-@";
  std::string field = Printable(text);
  const std::size_t start = field.find_first_not_of(' ');
  if (start != std::string::npos && kFormulaStarts.find(field[start]) != std::string_view::npos) {
    field.insert(0, 1, '\'');
  }
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace afterglow
