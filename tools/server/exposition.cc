#include "tools/server/exposition.h"

#include <fmt/core.h>

namespace afterglow {
namespace {

std::string EscapedLabel(std::string_view value) {
  std::string escaped;
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

}  // namespace

void LatencyHistogram::Add(double seconds) {
  for (std::size_t i = 0; i < kBounds.size(); ++i) at_most_[i] += seconds <= kBounds[i] ? 1 : 0;
  ++count_;
  sum_ += seconds;
}

Exposition& Exposition::Family(std::string_view name, std::string_view type,
                               std::string_view help) {
  family_ = name;
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  return *this;
}

void Exposition::Sample(double value, const Properties& labels) { Line("", labels, value); }

void Exposition::Sample(const LatencyHistogram& histogram, const Properties& labels) {
  Properties bucket = labels;
  bucket.push_back({"le", ""});
  for (std::size_t i = 0; i < LatencyHistogram::kBounds.size(); ++i) {
    bucket.back().value = fmt::format("{}", LatencyHistogram::kBounds[i]);
    Line("_bucket", bucket, histogram.at_most_[i]);
  }
  bucket.back().value = "+Inf";
  Line("_bucket", bucket, histogram.count_);
  Line("_sum", labels, histogram.sum_);
  Line("_count", labels, histogram.count_);
}

void Exposition::Line(std::string_view suffix, const Properties& labels, double value) {
  text_.append(family_).append(suffix);
  for (const Property& label : labels) {
    text_ += &label == &labels.front() ? '{' : ',';
    text_ += fmt::format("{}=\"{}\"", label.key, EscapedLabel(label.value));
  }
  text_ += fmt::format("{} {}\n", labels.empty() ? "" : "}", value);
}

}  // namespace afterglow
