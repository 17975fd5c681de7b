#pragma once

#include <vector>

#include "tools/diagnosis/query_plan.h"

namespace afterglow {

struct PlannedOperator {
  // First its signature: its name, functions and columns, without ids, literals and paths. Then its
  // kind, which all joins share.
  std::vector<std::string> keys;
  std::string name;
  std::string description;
};

// Nullopt for the wrappers that code generation and adaptive execution add.
std::optional<PlannedOperator> OperatorOf(const PlanNode& node);

// An operator that was added, removed or replaced. The absent side is empty.
struct OperatorChange {
  std::string baseline;
  std::string current;
  std::string baseline_description;
  std::string current_description;
  bool is_join_strategy = false;
};

// Changes of join strategy come first.
std::vector<OperatorChange> DiffPlans(const std::vector<PlannedOperator>& baseline,
                                      const std::vector<PlannedOperator>& current);

// Such as "BroadcastHashJoin became SortMergeJoin".
std::string Describe(const OperatorChange& change);

}  // namespace afterglow
