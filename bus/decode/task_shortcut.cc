#include "bus/decode/task_shortcut.h"

#include <span>

#include "bus/decode/cursor.h"
#include "bus/decode/task_rules.h"

namespace afterglow {
namespace {

// A log from Spark 2.0 or later has one layout. Older ones leave out groups that a task lacks.
constexpr std::size_t kMaxLayouts = 8;
constexpr std::size_t kRememberedAccumulators = 256;

// An accumulator's update or value: a whole number, in quotes unless it is a task metric.
[[gnu::always_inline]] inline bool ReadAmount(Cursor& cursor, std::int64_t& amount) {
  if (!cursor.Skip("\"")) return cursor.Read(amount);
  return cursor.Read(amount) && cursor.Skip("\"");
}

// What follows the "Update" key of the usual accumulator: internal, and with numbers.
[[gnu::always_inline]] inline bool ReadHiddenAmounts(Cursor& cursor, std::int64_t& update) {
  std::int64_t total = 0;
  return ReadAmount(cursor, update) && cursor.Skip(R"(,"Value":)") && ReadAmount(cursor, total) &&
         cursor.Skip(R"(,"Internal":true,"Count Failed Values":true)") &&
         (cursor.Skip("}") || cursor.Skip(R"(,"Metadata":"sql"})"));
}

// Any accumulator whose update and value are strings. Returns the text after it.
std::optional<std::string_view> ReadTextAccumulator(std::string_view text, TaskEnd& event) {
  Cursor cursor(text);
  std::int64_t id = 0;
  std::string_view name;
  std::string_view update;
  std::string_view value;
  std::string_view metadata;
  bool internal = false;
  bool counts_failures = false;
  if (!(cursor.Field(R"({"ID":)", id) && cursor.Field(R"(,"Name":)", name) &&
        cursor.Field(R"(,"Update":)", update) && cursor.Field(R"(,"Value":)", value) &&
        cursor.OptionalField(R"(,"Internal":)", internal) &&
        cursor.OptionalField(R"(,"Count Failed Values":)", counts_failures) &&
        cursor.OptionalField(R"(,"Metadata":)", metadata) && cursor.Skip("}"))) {
    return std::nullopt;
  }
  if (!internal && metadata != "sql") {
    event.info.accumulators.push_back(
        {id, std::string(name), std::string(update), std::string(value)});
  }
  if (const auto amount = ParseInt(update); amount && !name.starts_with(kTaskMetricPrefix)) {
    event.sql_updates.push_back({id, *amount});
  }
  return cursor.rest();
}

// Reads an accumulator up to its update, and remembers that in `head`.
bool LearnAccumulatorHead(Cursor& position, AccumulatorHead& head) {
  Cursor cursor = position;
  std::int64_t id = 0;
  std::string_view name;
  if (!(cursor.Field(R"({"ID":)", id) && cursor.Field(R"(,"Name":)", name) &&
        cursor.Skip(R"(,"Update":)"))) {
    return false;
  }
  head.text.assign(position.rest().data(), cursor.rest().data() - position.rest().data());
  head.id = id;
  head.is_task_metric = name.starts_with(kTaskMetricPrefix);
  position = cursor;
  return true;
}

[[gnu::always_inline]] inline bool ReadHiddenAccumulator(Cursor& cursor, AccumulatorHead& head,
                                                         std::vector<AccumulatorUpdate>& updates) {
  if (!head.text.empty() && cursor.rest().starts_with(head.text)) {
    cursor.Advance(head.text.size());
  } else {
    Cursor slow = cursor;  // Lets `cursor` stay in registers.
    if (!LearnAccumulatorHead(slow, head)) return false;
    cursor = slow;
  }
  std::int64_t amount = 0;
  if (!ReadHiddenAmounts(cursor, amount)) return false;
  if (!head.is_task_metric) updates.push_back({head.id, amount});
  return true;
}

// From inside the list's bracket to the end of the task info. Returns the text after that.
std::optional<std::string_view> ReadAccumulators(std::string_view text,
                                                 std::span<AccumulatorHead> heads, TaskEnd& event) {
  event.sql_updates.clear();
  Cursor cursor(text);
  if (cursor.Skip("]}")) return cursor.rest();
  std::size_t position = 0;
  do {
    const std::string_view start = cursor.rest();
    if (ReadHiddenAccumulator(cursor, heads[position++ % kRememberedAccumulators],
                              event.sql_updates))
      continue;
    const auto rest = ReadTextAccumulator(start, event);
    if (!rest) return std::nullopt;
    cursor = Cursor(*rest);
  } while (cursor.Skip(","));
  return cursor.Skip("]}") ? std::optional(cursor.rest()) : std::nullopt;
}

[[gnu::always_inline]] inline bool ReadStageKey(Cursor& cursor, StageKey& stage) {
  return cursor.Field(R"("Stage ID":)", stage.id) &&
         cursor.Field(R"(,"Stage Attempt ID":)", stage.attempt);
}

// Up to the bracket that opens its accumulators.
bool ReadTaskInfo(Cursor& position, TaskInfo& info) {
  Cursor cursor = position;  // A copy can stay in registers.
  std::string_view executor_id;
  std::string_view host;
  std::string_view locality;
  bool failed = false;
  bool killed = false;
  info.partition_id = -1;
  if (!(cursor.Field(R"(,"Task Info":{"Task ID":)", info.id) &&
        cursor.Field(R"(,"Index":)", info.index) && cursor.Field(R"(,"Attempt":)", info.attempt) &&
        cursor.OptionalField(R"(,"Partition ID":)", info.partition_id) &&
        cursor.Field(R"(,"Launch Time":)", info.launch_time) &&
        cursor.Field(R"(,"Executor ID":)", executor_id) && cursor.Field(R"(,"Host":)", host) &&
        cursor.Field(R"(,"Locality":)", locality) &&
        cursor.Field(R"(,"Speculative":)", info.speculative) &&
        cursor.Field(R"(,"Getting Result Time":)", info.result_fetch_time) &&
        cursor.Field(R"(,"Finish Time":)", info.finish_time) &&
        cursor.Field(R"(,"Failed":)", failed) && cursor.OptionalField(R"(,"Killed":)", killed) &&
        cursor.Skip(R"(,"Accumulables":[)"))) {
    return false;
  }
  const auto& localities = kEnumNames<Locality>;
  const auto* known = std::ranges::find(localities, locality);
  if (known == localities.end()) return false;
  info.locality = static_cast<Locality>(known - localities.begin());
  position = cursor;
  info.executor_id = executor_id;
  info.host = host;
  info.status = StatusOf(info, failed, killed);
  info.accumulators.clear();
  return true;
}

bool ReadSuccess(Cursor& cursor) {
  std::string_view task_type;
  return cursor.Field(R"(,"Task Type":)", task_type) &&
         cursor.Skip(R"(,"Task End Reason":{"Reason":"Success"})");
}

}  // namespace

bool TaskShortcut::TryDecode(std::string_view line, EventBatch& events) {
  Cursor cursor(line);
  if (cursor.Skip(R"({"Event":"SparkListenerTaskStart",)")) {
    return events.AddRecycled<TaskStart>([&](TaskStart& event) {
      return ReadStageKey(cursor, event.stage) && ReadTaskInfo(cursor, event.info) &&
             cursor.rest() == "]}}";
    });
  }
  if (!cursor.Skip(R"({"Event":"SparkListenerTaskEnd",)")) return false;
  heads_.resize(kRememberedAccumulators);
  // Only successes are ever recycled, so `reason` and `error` are right already.
  return events.AddRecycled<TaskEnd>([&](TaskEnd& event) {
    if (!ReadStageKey(cursor, event.stage) || !ReadSuccess(cursor) ||
        !ReadTaskInfo(cursor, event.info)) {
      return false;
    }
    const std::optional<std::string_view> tail = ReadAccumulators(cursor.rest(), heads_, event);
    return tail && ReadMetrics(*tail, event);
  });
}

bool TaskShortcut::ReadMetrics(std::string_view tail, TaskEnd& event) {
  for (const MetricsLayout& layout : layouts_) {
    if (layout.Read(tail, event)) return true;
  }
  if (layouts_.size() == kMaxLayouts) return false;
  std::optional<MetricsLayout> layout = MetricsLayout::Learn(tail);
  return layout && layouts_.emplace_back(std::move(*layout)).Read(tail, event);
}

}  // namespace afterglow
