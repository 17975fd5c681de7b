#include "tools/api/export/row_writer.h"

#include <fmt/format.h>

#include "tools/api/csv_text.h"

namespace afterglow {

RowWriter::RowWriter(ExportFormat format, Sink sink)
    : csv_(format == ExportFormat::kCsv),
      sink_(std::move(sink)),
      json_([this](std::string_view bytes) { lines_ += bytes; }) {}

void RowWriter::BeginHeader() { in_header_ = true; }

void RowWriter::BeginRow() {
  if (!csv_) json_.BeginObject();
}

void RowWriter::EndRow() {
  constexpr std::size_t kPieceBytes = 64 << 10;
  if (!csv_ && !in_header_) json_.EndObject();
  if (csv_ || !in_header_) Append("\n");
  in_header_ = false;
  first_cell_ = true;
  if (lines_.size() >= kPieceBytes) Flush();
}

void RowWriter::Null(std::string_view name) {
  if (BeginCell(name) && !csv_) json_.Null();
}

void RowWriter::Cell(std::string_view name, std::string_view text) {
  if (!BeginCell(name)) return;
  csv_ ? Append(CsvText(text)) : json_.Value(text);
}

void RowWriter::Cell(std::string_view name, std::span<const std::int32_t> ids) {
  if (!BeginCell(name)) return;
  csv_ ? Append(CsvText(fmt::format("[{}]", fmt::join(ids, ",")))) : json_.Array(ids);
}

void RowWriter::Flush() {
  if (!lines_.empty()) sink_(lines_);
  lines_.clear();
}

bool RowWriter::BeginCell(std::string_view name) {
  if (csv_) {
    if (!first_cell_) Append(",");
    if (in_header_) Append(name);
  } else if (!in_header_) {
    json_.Key(name);
  }
  first_cell_ = false;
  return !in_header_;
}

void RowWriter::Append(std::string_view bytes) {
  json_.Flush();
  lines_ += bytes;
}

}  // namespace afterglow
