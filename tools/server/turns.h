#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "store/base/mutex.h"
#include "tools/api/routing/response.h"

namespace afterglow {

// Lets only a few threads at a time do heavy work, in the order in which they came. Each such
// request may hold a whole stage's tasks, so this bounds their memory. Any thread may use it.
class Turns {
 public:
  explicit Turns(std::size_t at_once) : at_once_(at_once) {}

  // What `work` answers, or what it answers to another who has the same `question` under way.
  // Nullopt if `is_abandoned` comes to hold while it waits.
  std::optional<Response> Take(const std::string& question,
                               const std::function<bool()>& is_abandoned,
                               const std::function<Response()>& work);

 private:
  struct Sharing {
    bool is_over = false;
    std::optional<Response> answer;  // Absent if whoever worked on it gave up.
  };

  // Waits for a change, or a moment. Returns false if the request is abandoned.
  bool Wait(const std::function<bool()>& is_abandoned) REQUIRES(mutex_);
  bool AwaitTurn(const std::function<bool()>& is_abandoned) REQUIRES(mutex_);

  const std::size_t at_once_;
  Mutex mutex_;
  CondVar changed_;
  std::size_t working_ GUARDED_BY(mutex_) = 0;
  std::list<bool> waiting_ GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<Sharing>> under_way_ GUARDED_BY(mutex_);
};

}  // namespace afterglow
