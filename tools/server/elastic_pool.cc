#include "tools/server/elastic_pool.h"

#include <system_error>

namespace afterglow {

void ElasticPool::Start() {
  const std::scoped_lock lock(mutex_);
  threads_.emplace_back(loop_);
}

bool ElasticPool::RunBlocking(const std::function<void()>& work) {
  if (!Enter()) return false;
  try {
    work();
  } catch (...) {
    Leave();
    throw;
  }
  Leave();
  return true;
}

void ElasticPool::Join() {
  std::vector<std::jthread> leaving;
  const std::scoped_lock lock(mutex_);  // Released before `leaving` joins them.
  leaving.swap(threads_);
}

bool ElasticPool::Enter() {
  const std::scoped_lock lock(mutex_);
  if (blocked_ == max_blocked_ || threads_.empty()) return false;
  try {
    if (blocked_ + 1 == threads_.size()) threads_.emplace_back(loop_);
  } catch (const std::system_error&) {
    return false;  // The system's limit on threads is below ours.
  }
  ++blocked_;
  return true;
}

void ElasticPool::Leave() {
  const std::scoped_lock lock(mutex_);
  --blocked_;
}

}  // namespace afterglow
