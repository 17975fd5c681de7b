// A join put out many more rows than it took in.

#include <fmt/core.h>

#include "tools/diagnosis/rule.h"

namespace afterglow {
namespace {

constexpr double kExplosionRatio = 5;
constexpr double kManyJoinedRows = 1e6;

void CheckJoinGrowth(const QueryPlan& plan, Findings& findings) {
  for (const PlanNode& node : plan.nodes()) {
    if (!IsJoin(node) || plan.ChildrenOf(node).size() < 2) continue;
    const std::optional<double> left = plan.RowsOf(*plan.ChildrenOf(node)[0]);
    const std::optional<double> right = plan.RowsOf(*plan.ChildrenOf(node)[1]);
    const double out = plan.Total(node, "number of output rows").value_or(0);
    if (!left || !right) continue;
    const double in = std::max({*left, *right, 1.0});
    if (out < kManyJoinedRows || out < kExplosionRatio * in) continue;

    const std::vector<const RunStage*> stages = plan.StagesOf(node);
    double work = 0;
    for (const RunStage* stage : stages) work += stage->TaskMillis();
    const bool has_keys =
        node.name.find("NestedLoop") == std::string::npos && node.name != "CartesianProduct";
    findings.push_back(
        {.millis_lost = WallTimeOfWork(plan.run(), stages, work * (1 - in / out)),
         .summary = fmt::format("The join made {} out of {} and {}: {} times its larger side.",
                                CountText(out, "row"), CountText(*left), CountText(*right),
                                CountText(out / in)),
         .advice = has_keys
                       ? "The key repeats on both sides. Add the missing column to the condition, "
                         "or deduplicate or aggregate one side first."
                       : "The join has no equality to match rows by. Add one, if only on a coarse "
                         "bucket.",
         .evidence = {{"outputRows", out}, {"leftRows", *left}, {"rightRows", *right}},
         .stage = KeyOfLongest(stages),
         .sql_operator = RefTo(&node)});
  }
}

}  // namespace

Rule ExplodingJoinRule() {
  return {.name = "exploding-join", .lacks = LacksQueries, .check_query = CheckJoinGrowth};
}

}  // namespace afterglow
