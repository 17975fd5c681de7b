#pragma once

#include <string>
#include <string_view>

namespace afterglow {

// `text` as one field of CSV: printable, quoted if need be, and never a spreadsheet's formula.
// Not for numbers, as a negative one would become a text.
std::string CsvText(std::string_view text);

}  // namespace afterglow
