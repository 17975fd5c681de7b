#include "tools/api/spark/sql_metric_text.h"

#include <fmt/compile.h>

#include <algorithm>

#include "store/base/format.h"
#include "store/model/sql_metrics.h"

namespace afterglow {
namespace {

// An average is reported in tenths.
std::string FormatTenths(std::int64_t tenths) {
  const std::string whole = FormatCount(tenths / 10);
  return tenths % 10 == 0 ? whole : fmt::format("{}.{}", whole, std::abs(tenths % 10));
}

}  // namespace

bool SqlMetricHasSpread(std::string_view type, const SqlMetricValue& value) {
  return value.count >= 2 && (type == "size" || type == "timing" || type == "nsTiming" ||
                              type == "average" || IsPythonSourceMetric(type));
}

std::string SqlMetricNumber(std::string_view type, std::int64_t number) {
  if (type == "sum") return FormatCount(number);
  if (type == "size" || IsPythonSourceMetric(type)) return FormatBytes(number);
  if (type == "timing") return FormatDuration(number);
  if (type == "nsTiming") return FormatDuration(number / 1'000'000);
  if (type == "average") return FormatTenths(number);
  return "N/A";
}

std::string SqlMetricText(std::string_view type, const SqlMetricValue& value) {
  const auto text = [&](std::int64_t number) { return SqlMetricNumber(type, number); };
  if (!SqlMetricHasSpread(type, value)) return text(value.total);
  fmt::memory_buffer all;
  const auto out = fmt::appender(all);
  if (type == "average") {
    fmt::format_to(out, FMT_COMPILE("(min, med, max (stageId: taskId)):\n"));
  } else {
    fmt::format_to(out, FMT_COMPILE("total (min, med, max (stageId: taskId))\n{} "),
                   text(value.total));
  }
  fmt::format_to(out, FMT_COMPILE("({}, {}, {} "), text(value.min), text(value.median),
                 text(value.max));
  if (value.max_on_driver || IsPythonSourceMetric(type)) {
    fmt::format_to(out, FMT_COMPILE("(driver))"));
  } else {
    fmt::format_to(out, FMT_COMPILE("(stage {}.{}: task {}))"), value.max_stage.id,
                   value.max_stage.attempt, value.max_task_id);
  }
  return fmt::to_string(all);
}

}  // namespace afterglow
