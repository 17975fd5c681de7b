#include "bus/decode/task_shortcut.h"

#include "bus/decode/cursor.h"
#include "bus/decode/event_types.h"
#include "bus/decode/json.h"

namespace afterglow {
namespace {

constexpr std::size_t kMaxTailBytes = 16 << 10;

// A tail that repeated one of these would overrule what came before it.
constexpr std::string_view kKeysBeforeTail[] = {"Event", "Stage ID", "Stage Attempt ID",
                                                "Task End Reason", "Task Info"};

// Left to itself, the compiler uses an instruction that takes longer to start than to finish.
template <std::size_t kSize>
void Clear(std::array<std::int64_t, kSize>& metrics) {
  [&]<std::size_t... kSlots>(std::index_sequence<kSlots...>) { ((metrics[kSlots] = 0), ...); }
  (std::make_index_sequence<kSize>());
}

}  // namespace

std::optional<MetricsLayout> MetricsLayout::Learn(std::string_view tail) {
  MetricsLayout layout;
  if (tail.size() > kMaxTailBytes || !layout.CopyWithZeros(tail) || !layout.FindSlots()) {
    return std::nullopt;
  }
  return layout;
}

bool MetricsLayout::Read(std::string_view tail, TaskEnd& event) const {
  Clear(event.metrics);
  Clear(event.executor_metrics);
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

namespace {

// A log from Spark 2.0 or later has one layout. Older ones leave out groups that a task lacks.
constexpr std::size_t kMaxLayouts = 8;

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

[[gnu::always_inline]] inline bool ReadHiddenAccumulator(Cursor& cursor,
                                                         std::vector<AccumulatorUpdate>& updates) {
  AccumulatorUpdate update;
  std::string_view name;
  if (!cursor.Field(R"({"ID":)", update.id) || !cursor.Field(R"(,"Name":)", name) ||
      !cursor.Skip(R"(,"Update":)")) {
    return false;
  }
  // Apart, so that the compiler does not work out an amount that nobody needs.
  if (std::int64_t unused = 0; Cursor(name).Skip(kTaskMetricPrefix))
    return ReadHiddenAmounts(cursor, unused);
  if (!ReadHiddenAmounts(cursor, update.value)) return false;
  updates.push_back(update);
  return true;
}

// From inside the list's bracket to the end of the task info. Returns the text after that.
std::optional<std::string_view> ReadAccumulators(std::string_view text, TaskEnd& event) {
  event.sql_updates.clear();
  Cursor cursor(text);
  if (cursor.Skip("]}")) return cursor.rest();
  do {
    const std::string_view start = cursor.rest();
    if (ReadHiddenAccumulator(cursor, event.sql_updates)) continue;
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

// Assigning is several calls deep, and a recycled text mostly has the right length.
[[gnu::always_inline]] inline void Overwrite(std::string& stale, std::string_view text) {
  if (stale.size() != text.size()) stale.resize(text.size());
  text.copy(stale.data(), text.size());
}

// Up to the bracket that opens its accumulators.
[[gnu::hot]] bool ReadTaskInfo(Cursor& position, TaskInfo& info) {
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
  Overwrite(info.executor_id, executor_id);
  Overwrite(info.host, host);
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
  // Only successes are ever recycled, so `reason` and `error` are right already.
  return events.AddRecycled<TaskEnd>([&](TaskEnd& event) {
    if (!ReadStageKey(cursor, event.stage) || !ReadSuccess(cursor) ||
        !ReadTaskInfo(cursor, event.info)) {
      return false;
    }
    const std::optional<std::string_view> tail = ReadAccumulators(cursor.rest(), event);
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
