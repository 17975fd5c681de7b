#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "store/kv/database.h"
#include "store/schema/codec.h"
#include "store/schema/keys.h"
#include "store/schema/task_block.h"

namespace afterglow {

// One attempt's records at one moment. Cheap to copy; any thread may use it.
// Ids are given part by part, as in keys.h: Find<StageData>(id, attempt), All<StageData>(id).
// Every call throws StoreError on failure.
class StatusReader {
 public:
  explicit StatusReader(std::shared_ptr<const kv::Snapshot> snapshot)
      : snapshot_(std::move(snapshot)) {}

  template <class Record, class... Id>
  std::optional<Record> Find(const Id&... id) const {
    const std::optional<std::string> bytes = snapshot_->Get(Key<Record>(id...));
    if (!bytes) return std::nullopt;
    return Decode<Record>(*bytes);
  }

  // Calls `visit` with each record whose id starts with `id`, until it returns false.
  template <class Record, class Visitor, class... Id>
  void Scan(kv::Order order, const Visitor& visit, const Id&... id) const {
    snapshot_->Scan(Key<Record>(id...), order, [&](std::string_view, std::string_view bytes) {
      return visit(Decode<Record>(bytes));
    });
  }

  // In ascending order of id.
  template <class Record, class... Id>
  std::vector<Record> All(const Id&... id) const {
    std::vector<Record> records;
    const auto keep = [&](Record&& record) {
      records.push_back(std::move(record));
      return true;
    };
    Scan<Record>(kv::Order::kAscending, keep, id...);
    return records;
  }

  const kv::Snapshot& snapshot() const { return *snapshot_; }

 private:
  std::shared_ptr<const kv::Snapshot> snapshot_;
};

}  // namespace afterglow
