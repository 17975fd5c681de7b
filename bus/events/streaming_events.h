#pragma once

// The events of Spark's StreamingQueryListener.

#include "store/model/streaming.h"

namespace afterglow {

struct StreamingQueryStarted {
  std::string query_id;
  std::string run_id;
  std::optional<std::string> name;
  std::optional<Millis> time;  // Absent before Spark 3.0.
  bool operator==(const StreamingQueryStarted&) const = default;
};

struct StreamingQueryProgress {
  std::string query_id;
  std::optional<std::string> name;
  StreamingProgress progress;  // The listener sets its `sequence`.
  bool operator==(const StreamingQueryProgress&) const = default;
};

struct StreamingQueryTerminated {
  std::string query_id;
  std::string run_id;
  std::optional<std::string> exception;
  std::optional<std::string> error_class;
  bool operator==(const StreamingQueryTerminated&) const = default;
};

}  // namespace afterglow
