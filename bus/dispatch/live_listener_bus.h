#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bus/dispatch/spark_listener.h"

namespace afterglow {

struct QueueOptions {
  enum class WhenFull : std::uint8_t {
    kDrop,   // Lose the new event, for this queue only. Drops are counted and warned of.
    kBlock,  // Make the poster wait. A listener that posts overfills the queue instead.
  };

  std::size_t capacity = 10'000;  // Positive. Events that are being delivered count.
  WhenFull when_full = WhenFull::kDrop;
  // If positive, the queue calls its listeners' OnTick() this often, whether busy or idle.
  std::chrono::milliseconds tick_period{0};
};

// For a queue that feeds a store: it loses no event, and gives the store its chances to flush.
inline constexpr QueueOptions kStoreQueueOptions = {.when_full = QueueOptions::WhenFull::kBlock,
                                                    .tick_period = std::chrono::milliseconds(50)};

struct ListenerMetrics {
  std::string name;
  std::int64_t events = 0;
  std::int64_t errors = 0;  // Calls that threw.
  double busy_seconds = 0;  // In OnEvent() and OnTick().
};

struct QueueMetrics {
  std::string name;
  std::int64_t size = 0;
  std::int64_t capacity = 0;
  std::int64_t delivered = 0;
  std::int64_t dropped = 0;
  std::vector<ListenerMetrics> listeners;
};

struct BusMetrics {
  std::int64_t posted = 0;  // Before Stop(), whether or not a queue then dropped them.
  std::int64_t posted_after_stop = 0;
  std::vector<QueueMetrics> queues;
};

// Offers each event to named queues, each of which delivers to its listeners, in order, on a
// thread of its own. A listener that throws stays, and the others still get the event.
// Any thread may use the bus. A listener may too, but must not stop, destroy or wait for it.
// Misuse throws std::logic_error.
class LiveListenerBus {
 public:
  static constexpr std::string_view kSharedQueue = "shared";
  static constexpr std::string_view kAppStatusQueue = "appStatus";  // Has kStoreQueueOptions.

  LiveListenerBus();
  ~LiveListenerBus();  // Stops.

  // Call before the queue's first listener is added.
  void ConfigureQueue(std::string_view queue, const QueueOptions& options);
  // The listener gets what is posted from now on, and perhaps some of what is still queued.
  // `name` labels its metrics, so it should be unique in the queue. Not allowed after Stop().
  void AddListener(std::shared_ptr<SparkListener> listener, std::string_view name,
                   std::string_view queue = kSharedQueue);
  // Does not wait for a call that is under way, but keeps the listener alive through it. A queue
  // without listeners takes no events and has no metrics.
  void RemoveListener(const SparkListener& listener);

  // Delivers what was posted so far, and from then on what is posted. Call once.
  void Start();
  void Post(Event event);
  // Whether all that was posted has been delivered within `patience`.
  [[nodiscard]] bool WaitUntilEmpty(std::chrono::milliseconds patience = std::chrono::seconds(10));
  // Delivers what was posted, even if never started, and ends the threads. Later posts are dropped
  // and counted. May be called again.
  void Stop();

  BusMetrics metrics() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace afterglow
