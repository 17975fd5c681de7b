#include "bus/decode/metrics_layout.h"

#include "bus/decode/cursor.h"
#include "bus/decode/event_types.h"
#include "bus/decode/json_parser.h"

namespace afterglow {
namespace {

constexpr std::size_t kMaxTailBytes = 16 << 10;

// A tail that repeated one of these would overrule what came before it.
constexpr std::string_view kKeysBeforeTail[] = {"Event", "Stage ID", "Stage Attempt ID",
                                                "Task End Reason", "Task Info"};

}  // namespace

std::optional<MetricsLayout> MetricsLayout::Learn(std::string_view tail) {
  MetricsLayout layout;
  if (tail.size() > kMaxTailBytes || !layout.CopyWithZeros(tail) || !layout.FindSlots()) {
    return std::nullopt;
  }
  return layout;
}

bool MetricsLayout::Read(std::string_view tail, TaskEnd& event) const {
  event.metrics = {};
  event.executor_metrics = {};
  Cursor cursor(tail);
  for (std::size_t at = 0;; ++at) {
    const std::size_t same = cursor.Matching(std::string_view(zeros_).substr(at));
    cursor.Advance(same);
    at += same;
    if (at == zeros_.size()) return cursor.rest().empty();

    const std::size_t role = roles_[at];
    std::int64_t number = 0;
    if (role == kText || !cursor.Read(number)) return false;
    if (role < kTaskMetrics.size()) {
      event.metrics[role] = number;
    } else if (role != kUnusedNumber) {
      event.executor_metrics[role - kTaskMetrics.size()] = number;
    }
  }
}

// Refuses escapes, fractions, and lists that are not empty: those differ from task to task.
bool MetricsLayout::CopyWithZeros(std::string_view tail) {
  bool in_string = false;
  for (Cursor cursor(tail); !cursor.rest().empty();) {
    const char c = cursor.rest().front();
    const bool is_number = !in_string && (c == '-' || (c >= '0' && c <= '9'));
    if (c == '\\' || (!in_string && c == '[' && !cursor.rest().starts_with("[]"))) return false;
    if (is_number) {
      std::int64_t ignored = 0;
      if (!zeros_.ends_with(':') || !cursor.Read(ignored)) return false;
      if (!cursor.rest().starts_with(',') && !cursor.rest().starts_with('}')) return false;
    } else {
      in_string ^= c == '"';
      cursor.Advance(1);
    }
    zeros_ += is_number ? '0' : c;
    roles_.push_back(is_number ? kUnusedNumber : kText);
  }
  return zeros_.starts_with(',') || zeros_ == "}";
}

// Writes each number's position in its place, and sees where the general decoder puts it.
bool MetricsLayout::FindSlots() {
  std::string probe = R"({"":0)";
  for (std::size_t at = 0; at < zeros_.size(); ++at) {
    probe += roles_[at] == kText ? zeros_.substr(at, 1) : std::to_string(at);
  }
  try {
    JsonParser parser;
    const JsonValue json = parser.Parse(probe);
    if (parser.replaced_characters()) return false;
    for (const JsonValue& member : json.Members()) {
      if (std::ranges::count(kKeysBeforeTail, member.key()) != 0) return false;
    }
    std::uint8_t slot = 0;
    const auto assign = [&](const auto& positions) {
      for (const std::int64_t at : positions) {
        if (at != 0) roles_.at(at) = slot;
        ++slot;
      }
    };
    assign(DecodeTaskMetrics(json["Task Metrics"]));
    assign(DecodeExecutorMetrics(json["Task Executor Metrics"]));
    return true;
  } catch (const DecodeError&) {
    return false;
  }
}

}  // namespace afterglow
