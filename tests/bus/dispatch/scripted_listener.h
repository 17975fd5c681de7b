#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <numeric>

#include "bus/dispatch/live_listener_bus.h"

namespace afterglow {

using Numbers = std::vector<std::int64_t>;

inline Numbers NumbersBelow(std::size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Any event with a number in it would do.
inline void PostNumbers(LiveListenerBus& bus, const Numbers& numbers) {
  for (const std::int64_t number : numbers) bus.Post(FeedSwitch{number});
}

// Notes each event's number, then runs a script. Read `seen` only while the bus is empty.
struct ScriptedListener final : SparkListener {
  using Script = std::function<void(std::int64_t)>;

  void OnEvent(const Event& event) override {
    seen.push_back(std::get<FeedSwitch>(event).feed);
    if (script) script(seen.back());
  }
  void OnTick() override { ++ticks; }

  Script script;
  Numbers seen;
  std::atomic<int> ticks = 0;
};

inline std::shared_ptr<ScriptedListener> Listen(LiveListenerBus& bus, std::string_view queue,
                                                ScriptedListener::Script script = {}) {
  auto listener = std::make_shared<ScriptedListener>();
  listener->script = std::move(script);
  bus.AddListener(listener, "scripted", queue);
  return listener;
}

// Holds a listener inside its call until it is opened.
class Gate {
 public:
  ScriptedListener::Script script() {
    return [opened = opened_.get_future().share()](std::int64_t) { opened.wait(); };
  }
  void Open() { opened_.set_value(); }

 private:
  std::promise<void> opened_;
};

}  // namespace afterglow
