#include "tools/server/turns.h"

#include "store/base/free_memory.h"
#include "store/base/scope_exit.h"

namespace afterglow {
namespace {

// With a body that reads nothing of the request which it was made for.
Response Detached(Response response) {
  response.body = [text = std::make_shared<const std::string>(response.Text())](const Sink& sink) {
    sink(*text);
  };
  return response;
}

}  // namespace

std::optional<Response> Turns::Take(const std::string& question,
                                    const std::function<bool()>& is_abandoned,
                                    const std::function<Response()>& work) {
  MutexLock lock(mutex_);
  while (under_way_.contains(question)) {
    const std::shared_ptr<Sharing> theirs = under_way_.at(question);
    while (!theirs->is_over) {
      if (!Wait(is_abandoned)) return std::nullopt;
    }
    if (theirs->answer) return theirs->answer;
  }
  const auto mine = under_way_[question] = std::make_shared<Sharing>();
  const bool has_turn = AwaitTurn(is_abandoned);
  lock.Unlock();

  const ScopeExit next([&] {
    const MutexLock again(mutex_);
    working_ -= has_turn ? 1 : 0;
    mine->is_over = true;
    under_way_.erase(question);
    changed_.NotifyAll();
  });
  if (!has_turn) return std::nullopt;
  Response answer = work();
  if (answer.body) answer = Detached(std::move(answer));
  ReleaseFreeMemory();
  if (!is_abandoned()) mine->answer = answer;
  return answer;
}

bool Turns::Wait(const std::function<bool()>& is_abandoned) {
  constexpr std::chrono::milliseconds kLookInterval(100);
  changed_.WaitUntil(mutex_, std::chrono::steady_clock::now() + kLookInterval);
  return !is_abandoned();
}

bool Turns::AwaitTurn(const std::function<bool()>& is_abandoned) {
  const auto place = waiting_.emplace(waiting_.end());
  bool is_wanted = true;
  while (is_wanted && (working_ == at_once_ || place != waiting_.begin()))
    is_wanted = Wait(is_abandoned);
  waiting_.erase(place);
  working_ += is_wanted ? 1 : 0;
  changed_.NotifyAll();
  return is_wanted;
}

}  // namespace afterglow
