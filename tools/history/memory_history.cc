#include "tools/history/memory_history.h"

#include "tools/history/attempt_database.h"

namespace afterglow {

IngestResult MemoryHistory::Ingest(const EventLog& log, const IngestOptions& options) {
  const auto database = kv::Database::InMemory();
  IngestResult result;
  try {
    result = ReplayLog(log, options, database);
  } catch (const std::exception& error) {
    result.error = log.location + ": " + error.what();
  }
  if (!result.summary) return result;

  const AttemptSummary& summary = *result.summary;
  const std::lock_guard lock(mutex_);
  Application& application = applications_[summary.app_id];
  const auto held = application.find(summary.attempt_id);
  result.stored = held == application.end() || Supersedes(result, held->second.summary);
  if (result.stored) {
    application.insert_or_assign(summary.attempt_id,
                                 Held{summary, StatusReader(database->TakeSnapshot())});
  }
  return result;
}

Attempts MemoryHistory::AttemptsOf(const Application& application) {
  Attempts attempts;
  for (const auto& [id, held] : application) attempts.push_back(held.summary);
  SortNewestFirst(attempts);
  return attempts;
}

void MemoryHistory::ForEachApplication(const std::function<void(const Attempts&)>& visit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, application] : applications_) visit(AttemptsOf(application));
}

std::optional<Attempts> MemoryHistory::FindApplication(std::string_view app_id) {
  const std::lock_guard lock(mutex_);
  const auto application = applications_.find(app_id);
  if (application == applications_.end()) return std::nullopt;
  return AttemptsOf(application->second);
}

std::optional<StatusReader> MemoryHistory::Open(const AttemptSummary& attempt) {
  const std::lock_guard lock(mutex_);
  const auto application = applications_.find(attempt.app_id);
  if (application == applications_.end()) return std::nullopt;
  const auto held = application->second.find(attempt.attempt_id);
  if (held == application->second.end()) return std::nullopt;
  return held->second.reader;
}

}  // namespace afterglow
