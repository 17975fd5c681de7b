#include <fmt/format.h>

#include "tools/api/api.h"
#include "tools/api/export/exporter.h"
#include "tools/api/routes.h"

namespace afterglow {
namespace {

// `feed` runs later, so it must own what it captures.
Response ExportResponse(const Request& request, std::function<void(Exporter&)> feed) {
  const std::string_view name = request.parameters.Text("{table}");
  const std::optional<ExportTable> table = ParseEnum<ExportTable>(name);
  if (!table) {
    throw ApiError(kHttpNotFound, fmt::format("no such table: {}; there are {}", name,
                                              fmt::join(kEnumNames<ExportTable>, ", ")));
  }
  const auto formats = request.parameters.Enums<ExportFormat>("format");
  const ExportFormat format = formats.empty() ? ExportFormat::kCsv : formats.front();
  return {.content_type =
              format == ExportFormat::kCsv ? "text/csv; charset=utf-8" : "application/jsonl",
          .headers = {{"Content-Disposition",
                       fmt::format("attachment; filename={}.{}", NameOf(*table), NameOf(format))}},
          .body = [table = *table, format, now = request.now,
                   feed = std::move(feed)](const Sink& sink) {
            Exporter exporter(format, now);
            exporter.AddTable(table, sink);
            feed(exporter);
            exporter.Finish();
          }};
}

Response GetStoreExport(const Request& request) {
  return ExportResponse(request, [&history = request.history](Exporter& exporter) {
    std::string first_problem;
    exporter.ExportAll(history, [&](const std::string& problem) {
      if (first_problem.empty()) first_problem = problem;
    });
    if (first_problem.empty()) return;
    // Only a broken answer can tell the client that rows are missing.
    exporter.Finish();
    throw StoreError(first_problem);
  });
}

Response GetAttemptExport(const Request& request, const OpenAttempt& attempt) {
  return ExportResponse(
      request, [attempt](Exporter& exporter) { exporter.Export(attempt.summary, attempt.reader); });
}

}  // namespace

void AddExportRoutes(RouteTable& routes) {
  routes.Add(std::string(kOwnApiRoot) + "export/{table}", GetStoreExport);
  routes.AddForAttempt(kOwnApiRoot, "export/{table}", GetAttemptExport);
}

}  // namespace afterglow
