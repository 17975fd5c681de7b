#pragma once

#include <array>
#include <span>

#include "store/model/enums.h"
#include "tools/api/json_writer.h"

namespace afterglow {

// Each name is also the extension of a file.
enum class ExportFormat : std::uint8_t { kCsv, kJsonLines };
template <>
inline constexpr auto kEnumNames<ExportFormat> = std::to_array<std::string_view>({"csv", "jsonl"});

// Streams rows of named cells to a sink, which only ever gets whole lines. Every row must have the
// same names in the same order. Use from one thread at a time, and call Flush() at the end.
class RowWriter {
 public:
  RowWriter(ExportFormat format, Sink sink);
  RowWriter(const RowWriter&) = delete;
  RowWriter& operator=(const RowWriter&) = delete;

  // Begins a row of which only the names count: CSV's header, and nothing in JSON Lines.
  void BeginHeader();
  void BeginRow();
  void EndRow();

  void Null(std::string_view name);
  void Cell(std::string_view name, std::string_view text);
  // In CSV, a list is the text of its JSON array.
  void Cell(std::string_view name, std::span<const std::int32_t> ids);
  template <std::integral Number>
  void Cell(std::string_view name, Number number) {
    if (!BeginCell(name)) return;
    json_.Value(number);  // CSV spells numbers and truth values as JSON does.
  }
  template <class T>
  void Cell(std::string_view name, const std::optional<T>& value) {
    value ? Cell(name, *value) : Null(name);
  }

  void Flush();

 private:
  // Whether the cell's value is wanted.
  bool BeginCell(std::string_view name);
  void Append(std::string_view bytes);

  const bool csv_;
  const Sink sink_;
  std::string lines_;
  JsonWriter json_;  // Flushes into `lines_`.
  bool in_header_ = false;
  bool first_cell_ = true;
};

}  // namespace afterglow
