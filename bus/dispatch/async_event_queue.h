#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "bus/dispatch/live_listener_bus.h"

namespace afterglow {

// One queue of a LiveListenerBus, and the thread that empties it. Any thread may use it, and no
// lock is held while a listener runs.
class AsyncEventQueue {
 public:
  using Clock = std::chrono::steady_clock;

  AsyncEventQueue(std::string_view name, const QueueOptions& options);
  ~AsyncEventQueue();

  const std::string& name() const { return name_; }
  bool IsOwnThread() const { return std::this_thread::get_id() == thread_id_; }

  void AddListener(std::shared_ptr<SparkListener> listener, std::string_view name);
  void RemoveListener(const SparkListener& listener);

  // Ticks begin here. Events are delivered whenever they are offered.
  void StartTicking();
  // Does nothing while there is no listener. Without `may_wait`, a full blocking queue overfills.
  void Offer(Event&& event, bool may_wait);
  bool WaitUntilEmpty(Clock::time_point deadline);
  // Delivers what is queued and ends the thread. Call from one thread at a time, not its own.
  void Stop();

  // Absent while there is no listener.
  std::optional<QueueMetrics> metrics() const;

 private:
  class Subscription;
  using Subscriptions = std::vector<std::shared_ptr<Subscription>>;
  using Batch = std::vector<Event>;

  void Run();
  static void Deliver(const Batch& batch, const Subscriptions& subscriptions);
  static void Tick(const Subscriptions& subscriptions);
  // These require mutex_.
  void Append(Event&& event);
  void CountDrop();
  bool IsTickDue() const { return next_tick_ && Clock::now() >= *next_tick_; }
  bool AwaitWork(std::unique_lock<std::mutex>& lock);  // False once there will be no more.

  const std::string name_;
  const QueueOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_room_;
  std::condition_variable emptied_;
  std::shared_ptr<const Subscriptions> subscriptions_;  // Replaced, never changed.
  std::deque<Batch> batches_;
  Batch spare_;           // Empty, and kept for its storage.
  std::size_t size_ = 0;  // Includes the batch being delivered.
  int blocked_posters_ = 0;
  bool asleep_ = false;
  bool stopping_ = false;
  std::optional<Clock::time_point> next_tick_;
  std::int64_t delivered_ = 0;
  std::int64_t dropped_ = 0;
  std::int64_t drops_reported_ = 0;
  Clock::time_point last_drop_report_;

  std::atomic<std::thread::id> thread_id_;  // Unlike thread_, safe to read during Stop().
  std::thread thread_;
};

}  // namespace afterglow
