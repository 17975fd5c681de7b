#include "listeners/sql/plan_graph.h"

#include <algorithm>
#include <map>

namespace afterglow {
namespace {

// Metrics take no part: a reused operator is logged again with the same text.
bool IsSameOperator(const SparkPlanInfo& a, const SparkPlanInfo& b) {
  return a.name == b.name && a.description == b.description &&
         std::ranges::equal(a.children, b.children, IsSameOperator);
}

bool IsQueryStage(std::string_view name) {
  return name == "ShuffleQueryStage" || name == "BroadcastQueryStage";
}

// These have no node, and what lies below them is outside the enclosing cluster.
bool IsClusterBoundary(std::string_view name) {
  return IsQueryStage(name) || name == "InputAdapter" || name == "TableCacheQueryStage" ||
         name == "ResultQueryStage";
}

class PlanGraphBuilder {
 public:
  // Where a subtree attaches.
  struct Place {
    std::optional<std::int32_t> parent;
    std::optional<std::int32_t> cluster;
  };

  explicit PlanGraphBuilder(SqlPlan recycled) : plan_(std::move(recycled)) { plan_.edges.clear(); }

  void Visit(const SparkPlanInfo& info, Place place) {
    if (LinkToEarlierUse(info, place)) return;
    if (info.name.starts_with("WholeStageCodegen")) {
      place.cluster = AddNode(info, std::nullopt);
      plan_.nodes[*place.cluster].is_cluster = true;
    } else if (IsClusterBoundary(info.name)) {
      place.cluster.reset();
    } else if (info.name != "ReusedSubquery") {
      place = AddOperator(info, place);
    }
    for (const SparkPlanInfo& child : info.children) Visit(child, place);
  }

  SqlPlan Finish() {
    plan_.nodes.resize(node_count_);
    return std::move(plan_);
  }

 private:
  struct Reusable {
    const SparkPlanInfo* info;
    std::int32_t node_id;
  };

  bool LinkToEarlierUse(const SparkPlanInfo& info, Place place) {
    const bool is_subquery = info.name == "Subquery";
    const bool wraps_exchange =
        (IsQueryStage(info.name) || info.name == "ReusedExchange") && !info.children.empty();
    if (!is_subquery && !wraps_exchange) return false;
    const Reusable* earlier = FindReusable(is_subquery ? info : info.children.front());
    if (earlier == nullptr || !place.parent) return false;
    const PlanEdge edge{earlier->node_id, *place.parent};
    if (!is_subquery || std::ranges::find(plan_.edges, edge) == plan_.edges.end()) {
      plan_.edges.push_back(edge);
    }
    return true;
  }

  // Returns the place of its children.
  Place AddOperator(const SparkPlanInfo& info, Place place) {
    const bool is_subquery = info.name == "Subquery";
    if (is_subquery) place.cluster.reset();
    const std::int32_t id = AddNode(info, place.cluster);
    if (place.parent) plan_.edges.push_back({id, *place.parent});
    if (is_subquery || info.name.find("Exchange") != std::string::npos) {
      if (Reusable* same = FindReusable(info)) {
        same->node_id = id;
      } else {
        reusable_.emplace(info.description, Reusable{&info, id});
      }
    }
    return {id, place.cluster};
  }

  std::int32_t AddNode(const SparkPlanInfo& info, std::optional<std::int32_t> cluster) {
    if (node_count_ == std::ssize(plan_.nodes)) plan_.nodes.emplace_back();
    PlanNode& node = plan_.nodes[node_count_];
    node.id = node_count_++;
    node.name = info.name;
    node.description = info.description;
    node.is_cluster = false;
    node.cluster_id = cluster;
    node.metrics = info.metrics;
    return node.id;
  }

  Reusable* FindReusable(const SparkPlanInfo& info) {
    auto [entry, end] = reusable_.equal_range(info.description);
    for (; entry != end; ++entry) {
      if (IsSameOperator(*entry->second.info, info)) return &entry->second;
    }
    return nullptr;
  }

  SqlPlan plan_;
  std::int32_t node_count_ = 0;
  std::multimap<std::string_view, Reusable> reusable_;  // By description.
};

}  // namespace

SqlPlan BuildPlanGraph(const SparkPlanInfo& root, SqlPlan recycled) {
  PlanGraphBuilder builder(std::move(recycled));
  builder.Visit(root, {});
  return builder.Finish();
}

}  // namespace afterglow
