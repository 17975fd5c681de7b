#pragma once

#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace afterglow {

// Threads that all run one event loop and may block inside it. The pool grows so that one thread
// is always left for the loop, which spares each request a hand-over to another thread.
class ElasticPool {
 public:
  ElasticPool(std::size_t max_blocked, std::function<void()> loop)
      : max_blocked_(max_blocked), loop_(std::move(loop)) {}

  void Start();
  // Called from the loop. Runs `work` here and now, or returns false if too many threads are
  // blocked already.
  bool RunBlocking(const std::function<void()>& work);
  // Waits for the threads to leave the loop, which the caller has told to end.
  void Join();

 private:
  bool Enter();
  void Leave();

  const std::size_t max_blocked_;
  const std::function<void()> loop_;
  std::mutex mutex_;
  std::size_t blocked_ = 0;
  std::vector<std::jthread> threads_;  // None before Start() and from Join() on.
};

}  // namespace afterglow
