// Jobs, their stages, and the RDDs in those.

#include <algorithm>

#include "bus/decode/event_types.h"
#include "bus/decode/json.h"

namespace afterglow {
namespace {

// A scope is JSON inside a string. It only labels a drawing, so a broken one costs no event.
std::vector<OperationScope> DecodeScopes(const JsonValue& text) {
  thread_local JsonParser parser;
  std::vector<OperationScope> scopes;
  if (!text) return scopes;
  parser.Shrink();
  try {
    for (JsonValue scope = parser.Parse(text.View()); scope; scope = scope["parent"]) {
      scopes.push_back({scope["id"].Printed().value_or(""), scope["name"].StringOr("")});
    }
  } catch (const DecodeError&) {
    return {};
  }
  std::ranges::reverse(scopes);
  return scopes;
}

std::int32_t DecodeRddId(const JsonValue& rdd) { return rdd["RDD ID"].Int32(); }

RddInfo DecodeRdd(const JsonValue& json) {
  const auto [id, name, call_site, scope, parent_ids, storage, barrier, partitions] =
      json.Fields("RDD ID", "Name", "Callsite", "Scope", "Parent IDs", "Storage Level", "Barrier",
                  "Number of Partitions");
  const StorageLevel level = DecodeStorageLevel(storage);
  return {.node = {.id = id.Int32(),
                   .name = name.StringOr(""),
                   .call_site = call_site.StringOr(""),
                   .scopes = DecodeScopes(scope),
                   .parent_ids = parent_ids.Map(&JsonValue::Int32),
                   .cached = level.IsStored(),
                   .barrier = barrier.BoolOr(false)},
          .level = level,
          .num_partitions = partitions.Int32Or(0)};
}

StageInfo DecodeStageInfo(const JsonValue& json) {
  return {.key = DecodeStageKey(json),
          .name = json["Stage Name"].String(),
          .details = json["Details"].StringOr(""),
          .num_tasks = json["Number of Tasks"].Int32(),
          .submission_time = json["Submission Time"].OptionalInt64(),
          .completion_time = json["Completion Time"].OptionalInt64(),
          .failure_reason = json["Failure Reason"].OptionalString(),
          .parent_ids = json["Parent IDs"].Map(&JsonValue::Int32),
          .rdd_ids = json["RDD Info"].Map(DecodeRddId),
          .accumulators = DecodeStageAccumulators(json["Accumulables"]),
          .resource_profile_id = json["Resource Profile Id"].Int32Or(0),
          .shuffle_push_enabled = json["Shuffle Push Enabled"].BoolOr(false),
          .shuffle_mergers = json["Shuffle Push Mergers Count"].Int32Or(0)};
}

StageDescription DecodeStage(const JsonValue& json) {
  return {DecodeStageInfo(json), json["RDD Info"].Map(DecodeRdd)};
}

// The oldest logs give only the ids of a job's stages.
StageDescription MakeUpStage(const JsonValue& id) {
  return {.info = {.key = {id.Int32(), 0}, .name = "unknown", .details = "unknown"}};
}

std::optional<Millis> DecodeJobTime(const JsonValue& json) {
  const Millis time = json.Int64Or(0);
  return time > 0 ? std::optional(time) : std::nullopt;
}

Event DecodeJobStart(const JsonValue& json) {
  const JsonValue stages = json["Stage Infos"];
  return JobStart{.job_id = json["Job ID"].Int32(),
                  .time = DecodeJobTime(json["Submission Time"]),
                  .stages = stages ? stages.Map(DecodeStage) : json["Stage IDs"].Map(MakeUpStage),
                  .properties = json["Properties"].ToProperties()};
}

Event DecodeJobEnd(const JsonValue& json) {
  JobEnd event{.job_id = json["Job ID"].Int32(), .time = DecodeJobTime(json["Completion Time"])};
  const JsonValue result = json["Job Result"].Required();
  if (const std::string_view outcome = result["Result"].View(); outcome != "JobSucceeded") {
    event.failure = result["Exception"]["Message"].StringOr(outcome);
  }
  return event;
}

Event DecodeStageSubmitted(const JsonValue& json) {
  return StageSubmitted{DecodeStage(json["Stage Info"].Required()),
                        json["Properties"].ToProperties()};
}

Event DecodeStageCompleted(const JsonValue& json) {
  return StageCompleted{{.info = DecodeStageInfo(json["Stage Info"].Required())}};
}

Event DecodeUnpersistRdd(const JsonValue& json) { return UnpersistRdd{DecodeRddId(json)}; }

}  // namespace

StageKey DecodeStageKey(const JsonValue& json) {
  return {json["Stage ID"].Int32(), json["Stage Attempt ID"].Int32Or(0)};
}

StorageLevel DecodeStorageLevel(const JsonValue& json) {
  const auto [disk, memory, off_heap, deserialized, replication] =
      json.Fields("Use Disk", "Use Memory", "Use Off Heap", "Deserialized", "Replication");
  return {.disk = disk.BoolOr(false),
          .memory = memory.BoolOr(false),
          .off_heap = off_heap.BoolOr(false),
          .deserialized = deserialized.BoolOr(false),
          .replication = replication.Int32Or(1)};
}

std::span<const EventType> JobEventTypes() {
  static constexpr EventType kTypes[] = {
      {"SparkListenerJobStart", DecodeJobStart},
      {"SparkListenerJobEnd", DecodeJobEnd},
      {"SparkListenerStageSubmitted", DecodeStageSubmitted},
      {"SparkListenerStageCompleted", DecodeStageCompleted},
      {"SparkListenerUnpersistRDD", DecodeUnpersistRdd},
  };
  return kTypes;
}

}  // namespace afterglow
