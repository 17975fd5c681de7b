#include <mutex>

#include "tools/history/live_attempt.h"
#include "tools/history/worker_thread.h"
#include "tools/library/afterglow.h"

namespace afterglow {
namespace {

// Holds the store's lock for as long as it lives. Use from one thread at a time.
class Recording {
 public:
  explicit Recording(const std::filesystem::path& path)
      : location_(path.string()), store_(path), attempt_(store_, options_) {
    attempt_.GoLive(aggregator_.executor());
  }

  void OnEvent(const Event& event) {
    const auto* start = std::get_if<ApplicationStart>(&event);
    if (start != nullptr && app_id_.empty()) app_id_ = start->app_id.value_or("");
    ++events_;
    attempt_.OnEvent(event);
  }

  void OnTick() { attempt_.OnTick(); }

  void Finish() {
    if (app_id_.empty()) {
      throw StoreError(location_ + ": nothing was stored, as no ApplicationStart had an app_id");
    }
    // Never whole: the program may have left events out, so ingesting their log must read it.
    const IngestResult result =
        attempt_.Finish({.location = location_, .events = events_, .whole = false});
    if (result.outcome != IngestResult::Outcome::kIngested) throw StoreError(result.error);
    if (!result.stored) {
      throw StoreError(location_ + ": kept the finished copy of " + app_id_ +
                       ", as this one has no ApplicationEnd");
    }
  }

 private:
  const std::string location_;
  const IngestOptions options_;
  StoreWriter store_;
  WorkerThread aggregator_;
  LiveAttempt attempt_;
  std::string app_id_;
  std::int64_t events_ = 0;
};

}  // namespace

// The bus shares it, and may go on calling it after the writer is gone.
class StatusStoreWriter::Listener final : public SparkListener {
 public:
  explicit Listener(const std::filesystem::path& path)
      : recording_(std::make_unique<Recording>(path)) {}

  void OnEvent(const Event& event) override {
    const std::lock_guard lock(mutex_);
    if (recording_) recording_->OnEvent(event);
  }
  void OnTick() override {
    const std::lock_guard lock(mutex_);
    if (recording_) recording_->OnTick();
  }

  // Null after the first call.
  std::unique_ptr<Recording> TakeRecording() {
    const std::lock_guard lock(mutex_);
    return std::move(recording_);
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<Recording> recording_;
};

StatusStoreWriter::StatusStoreWriter(const std::filesystem::path& path)
    : listener_(std::make_shared<Listener>(path)) {}

StatusStoreWriter::~StatusStoreWriter() {
  try {
    Close();
  } catch (const std::exception&) {
    // Only a caller of Close() can be told.
  }
}

void StatusStoreWriter::ListenTo(LiveListenerBus& bus) {
  bus.AddListener(listener_, "StatusStoreWriter", LiveListenerBus::kAppStatusQueue);
}

void StatusStoreWriter::Close() {
  if (const auto recording = listener_->TakeRecording()) recording->Finish();
}

}  // namespace afterglow
