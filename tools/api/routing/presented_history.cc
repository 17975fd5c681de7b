#include "tools/api/routing/presented_history.h"

#include "store/schema/record_secrets.h"
#include "tools/api/routing/executor_log_url.h"

namespace afterglow {
namespace {

class PresentedSnapshot final : public kv::Snapshot {
 public:
  PresentedSnapshot(StatusReader stored, Presentation presentation)
      : stored_(std::move(stored)), presentation_(std::move(presentation)) {}

  std::optional<std::string> Get(std::string_view key) const override {
    std::optional<std::string> value = stored_.snapshot().Get(key);
    if (!value) return std::nullopt;
    if (std::optional<std::string> changed = Changed(key, *value)) return changed;
    return value;
  }

  void Scan(std::string_view prefix, kv::Order order, const Visitor& visit) const override {
    stored_.snapshot().Scan(prefix, order, [&](std::string_view key, std::string_view value) {
      const std::optional<std::string> changed = Changed(key, value);
      return visit(key, changed ? *changed : value);
    });
  }

 private:
  // Gives nullopt for a record that is shown as stored.
  std::optional<std::string> Changed(std::string_view key, std::string_view value) const {
    if (presentation_.hides_secrets) return RecordWithoutSecrets(key, value);
    if (const auto& pattern = presentation_.executor_log_url;
        pattern && key.starts_with(kTag<ExecutorData>)) {
      auto executor = Decode<ExecutorData>(value);
      executor.logs = ExecutorLogUrls(*pattern, executor.attributes).value_or(executor.logs);
      return Encode(executor);
    }
    const std::optional<Redactor>& redactor = presentation_.redactor;
    if (!redactor) return std::nullopt;
    if (key.starts_with(kTag<Environment>)) return Redacted<Environment>(*redactor, value);
    if (key.starts_with(kTag<StreamingProgress>))
      return Redacted<StreamingProgress>(*redactor, value);
    if (key.starts_with(kTag<SqlExecution>)) {
      auto query = Decode<SqlExecution>(value);
      redactor->Redact(query.modified_configs);
      return Encode(query);
    }
    return std::nullopt;
  }

  template <class Record>
  static std::string Redacted(const Redactor& redactor, std::string_view value) {
    auto record = Decode<Record>(value);
    redactor.Redact(record);
    return Encode(record);
  }

  const StatusReader stored_;
  const Presentation presentation_;
};

}  // namespace

std::optional<StatusReader> PresentedHistory::Open(const AttemptSummary& attempt) {
  std::optional<StatusReader> reader = ForwardingHistory::Open(attempt);
  Presentation applied = presentation_;
  if (applied.keep_running_log_urls && !attempt.end_time) applied.executor_log_url.reset();
  if (!reader || (!applied.redactor && !applied.executor_log_url && !applied.hides_secrets))
    return reader;
  return StatusReader(std::make_shared<PresentedSnapshot>(std::move(*reader), std::move(applied)));
}

}  // namespace afterglow
