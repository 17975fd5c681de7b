#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace afterglow {

// Keeps the `limit` smallest of the items added, in linear time and with room for twice the limit.
template <class Item, class Less>
class FirstN {
 public:
  FirstN(std::size_t limit, Less less) : limit_(limit), less_(std::move(less)) {}

  void Add(const Item& item) {
    if (limit_ == 0 || (pruned_ && !less_(item, items_[limit_ - 1]))) return;
    items_.push_back(item);
    if (items_.size() / 2 > limit_) Prune();
  }

  // Ends its use. Gives the kept items in order, but for the first `skip`, which are never sorted.
  std::vector<Item> Take(std::size_t skip = 0) {
    if (items_.size() > limit_) Prune();
    const auto first = items_.begin() + std::min(skip, items_.size());
    if (skip > 0) std::nth_element(items_.begin(), first, items_.end(), less_);
    items_.erase(items_.begin(), first);
    std::sort(items_.begin(), items_.end(), less_);
    return std::move(items_);
  }

 private:
  // Leaves the largest kept item last, where it turns away all that are no smaller.
  void Prune() {
    std::nth_element(items_.begin(), items_.begin() + (limit_ - 1), items_.end(), less_);
    items_.resize(limit_);
    pruned_ = true;
  }

  std::size_t limit_;
  Less less_;
  std::vector<Item> items_;
  bool pruned_ = false;
};

}  // namespace afterglow
