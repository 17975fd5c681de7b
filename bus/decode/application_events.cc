#include "bus/decode/event_types.h"

namespace afterglow {
namespace {

Event DecodeLogStart(const JsonValue& json) { return LogStart{json["Spark Version"].String()}; }

Event DecodeApplicationStart(const JsonValue& json) {
  ApplicationStart event{.name = json["App Name"].String(),
                         .app_id = json["App ID"].OptionalString(),
                         .attempt_id = json["App Attempt ID"].OptionalString(),
                         .time = json["Timestamp"].Int64(),
                         .user = json["User"].StringOr(""),
                         .driver_attributes = json["Driver Attributes"].ToProperties()};
  if (const JsonValue logs = json["Driver Logs"]) event.driver_logs = logs.ToProperties();
  return event;
}

Event DecodeApplicationEnd(const JsonValue& json) {
  return ApplicationEnd{json["Timestamp"].Int64(), json["ExitCode"].OptionalInt64()};
}

Event DecodeEnvironmentUpdate(const JsonValue& json) {
  return EnvironmentUpdate{{.jvm = json["JVM Information"].ToProperties(),
                            .spark = json["Spark Properties"].ToProperties(),
                            .hadoop = json["Hadoop Properties"].ToProperties(),
                            .system = json["System Properties"].ToProperties(),
                            .metrics = json["Metrics Properties"].ToProperties(),
                            .classpath = json["Classpath Entries"].ToProperties()}};
}

Event DecodeResourceProfileAdded(const JsonValue& json) {
  ResourceProfile profile{.id = json["Resource Profile Id"].Int32()};
  for (const JsonValue& request : json["Executor Resource Requests"].Members()) {
    profile.executor_resources.push_back(
        {.name = request["Resource Name"].StringOr(request.key()),
         .amount = request["Amount"].Int64(),
         .discovery_script = request["Discovery Script"].StringOr(""),
         .vendor = request["Vendor"].StringOr("")});
  }
  for (const JsonValue& request : json["Task Resource Requests"].Members()) {
    profile.task_resources.push_back(
        {request["Resource Name"].StringOr(request.key()), request["Amount"].Double()});
  }
  return ResourceProfileAdded{std::move(profile)};
}

}  // namespace

std::span<const EventType> ApplicationEventTypes() {
  static constexpr EventType kTypes[] = {
      {"SparkListenerLogStart", DecodeLogStart},
      {"DBCEventLoggingListenerMetadata", DecodeLogStart},  // Databricks' first line.
      {"SparkListenerApplicationStart", DecodeApplicationStart},
      {"SparkListenerApplicationEnd", DecodeApplicationEnd},
      {"SparkListenerEnvironmentUpdate", DecodeEnvironmentUpdate},
      {"SparkListenerResourceProfileAdded", DecodeResourceProfileAdded},
  };
  return kTypes;
}

}  // namespace afterglow
