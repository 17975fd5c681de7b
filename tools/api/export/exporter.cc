#include "tools/api/export/exporter.h"

#include <algorithm>

#include "store/model/catalogue.h"

namespace afterglow {

void Exporter::AddTable(ExportTable table, Sink sink) {
  Output& output = outputs_.emplace_back(table, format_, std::move(sink));
  tags_.insert(output.definition.tags.begin(), output.definition.tags.end());
  output.definition.write_header(output.rows);
}

void Exporter::Export(const AttemptSummary& attempt, const StatusReader& reader) {
  // A row cannot be taken back, and half an application would make wrong totals. Reading the
  // records once tries their checksums.
  for (const char tag : tags_) {
    reader.snapshot().Scan(std::string(1, tag), kv::Order::kAscending,
                           [](std::string_view, std::string_view) { return true; });
  }
  WriteRows(attempt, &reader);
}

void Exporter::ExportAll(HistoryProvider& history,
                         const std::function<void(const std::string&)>& report) {
  std::vector<std::string> ids;
  history.ForEachApplication([&](const Attempts& each) { ids.push_back(each.front().app_id); });
  std::ranges::sort(ids);
  for (const std::string& id : ids) {
    for (const AttemptSummary& attempt : history.FindApplication(id).value_or(Attempts())) {
      try {
        if (tags_.empty()) {
          WriteRows(attempt, nullptr);
        } else if (const std::optional<StatusReader> reader = history.Open(attempt)) {
          Export(attempt, *reader);
        }
      } catch (const StoreError& error) {
        report("cannot export " + ToString(IdOf(attempt)) + ": " + error.what());
      }
    }
  }
}

void Exporter::Finish() {
  for (Output& output : outputs_) output.rows.Flush();
}

void Exporter::WriteRows(const AttemptSummary& attempt, const StatusReader* reader) {
  for (Output& output : outputs_) {
    output.definition.write_rows(output.rows, {attempt, reader, now_});
  }
}

}  // namespace afterglow
