#include "tools/history/live_attempt.h"

#include "tools/history/attempt_database.h"

namespace afterglow {
namespace {

// Hundreds may be open at once, and a reader in another process replays what this holds.
constexpr std::size_t kLiveWriteBufferBytes = std::size_t{512} << 10;
// A change to the catalogue waits for the disk, so a running attempt's row there lags.
constexpr Millis kCataloguePeriod = 30'000;

}  // namespace

LiveAttempt::LiveAttempt(StoreWriter& store, const IngestOptions& options, OnFlush on_flush)
    : store_(store),
      clock_(*options.clock),
      on_flush_(std::move(on_flush)),
      build_path_(store.NewBuildPath()),
      recorder_(kv::Database::OpenForWriting(build_path_, {.scratch = true}), clock_,
                options.live_update_period, options.redactor, options.retention) {
  recorder_.ListenTo(listeners_);
}

LiveAttempt::~LiveAttempt() {
  recorder_.writer().SwitchTo(nullptr);
  std::error_code left_for_the_next_writer;
  std::filesystem::remove_all(build_path_, left_for_the_next_writer);
}

void LiveAttempt::OnEvent(const Event& event) {
  if (failed_) return;
  const auto* start = std::get_if<ApplicationStart>(&event);
  if (start != nullptr && !NoteStart(*start)) return;
  listeners_.Post(event);
  changed_ = true;
  if (!recorder_.writer().IsLarge()) return;
  // Readers must never see half of a flush.
  Guarded([&] { entry_ ? Flush(true) : recorder_.writer().CommitIfLarge(); });
}

void LiveAttempt::OnTick() {
  if (is_live_ && (changed_ || recorder_.publisher().HasPending())) Guarded([&] { Flush(false); });
}

void LiveAttempt::GoLive(Executor background) {
  is_live_ = true;
  Guarded([&] { Flush(true); });
  recorder_.publisher().UseBackground(std::move(background));
}

IngestResult LiveAttempt::Finish(ReadingEnd end) {
  if (refusal_) end.error = end.location + ": " + *refusal_;
  IngestResult result;
  Guarded([&] {
    result = FinishRecording(recorder_, end);
    if (result.summary) Conclude(result, end.whole && !end.error);
  });
  if (failure_.empty()) return result;
  store_.NoteFailedWrite();
  return {.error = end.location + ": " + failure_,
          .summary = entry_ ? std::optional(entry_->summary) : std::nullopt,
          .entry = entry_,
          .stored = entry_.has_value()};
}

std::optional<StatusReader> LiveAttempt::Read() const {
  const std::lock_guard lock(readable_mutex_);
  if (!readable_) return std::nullopt;
  return StatusReader(readable_->TakeSnapshot());
}

bool LiveAttempt::NoteStart(const ApplicationStart& event) {
  const AttemptId id{event.app_id.value_or(""), event.attempt_id};
  if (!id_) id_ = id;
  if (id_ == id) return true;
  refusal_ = "a second application, " + ToString(id) + ", starts in it";
  failed_ = true;
  return false;
}

void LiveAttempt::Guarded(const std::function<void()>& work) {
  if (!failure_.empty()) return;
  try {
    work();
  } catch (const std::exception& error) {
    failure_ = error.what();
    failed_ = true;
  }
}

void LiveAttempt::Flush(bool everything) {
  if (everything) {
    recorder_.publisher().PublishAll();
  } else if (!recorder_.publisher().PublishDue()) {
    return;
  }
  changed_ = false;
  if (!recorder_.writer().Commit() && entry_) return;
  if (!entry_) TryToEnterStore();
  if (entry_) Announce();
}

void LiveAttempt::TryToEnterStore() {
  const AttemptSummary summary = recorder_.Summary();
  if (!id_ || summary.app_id.empty() || !store_.WouldTakeLive(summary)) return;
  recorder_.publisher().PublishAll();
  recorder_.writer().Commit();
  // LevelDB holds its folder's path, so it is closed for the move.
  SealAsRunning(*recorder_.writer().SwitchTo(nullptr));
  entry_ = store_.InstallLive(build_path_, summary);
  catalogued_at_ = clock_.Now();
  const auto database = kv::Database::OpenForWriting(store_.PathOf(*entry_),
                                                     {.write_buffer_bytes = kLiveWriteBufferBytes});
  recorder_.writer().SwitchTo(database);
  const std::lock_guard lock(readable_mutex_);
  readable_ = database;
}

void LiveAttempt::Announce() {
  entry_->summary = recorder_.Summary();
  if (const Millis now = clock_.Now(); now - catalogued_at_ >= kCataloguePeriod) {
    store_.UpdateLive(*entry_, false);
    catalogued_at_ = now;
  }
  if (on_flush_) on_flush_(*entry_);
}

void LiveAttempt::Conclude(IngestResult& result, bool read_whole) {
  SealAttempt(*recorder_.writer().SwitchTo(nullptr));
  if (!entry_) return store_.Install(build_path_, result, read_whole);
  entry_->summary = *result.summary;
  store_.UpdateLive(*entry_, read_whole);
  result.entry = entry_;
  result.stored = true;
}

}  // namespace afterglow
