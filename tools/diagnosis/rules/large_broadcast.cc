// The driver collected a large table, built a hash table of it and sent that to every executor.

#include <fmt/core.h>

#include "tools/diagnosis/rule.h"

namespace afterglow {
namespace {

// The hash table of even a tiny relation takes a page of up to 64 MiB.
constexpr double kLargeBroadcastBytes = 128 * kMiB;
constexpr double kHazardousBroadcastBytes = 1024 * kMiB;

void CheckBroadcasts(const QueryPlan& plan, Findings& findings) {
  for (const PlanNode& node : plan.nodes()) {
    if (node.name.find("BroadcastExchange") == std::string::npos) continue;
    const double bytes = plan.Total(node, "data size").value_or(0);
    if (bytes < kLargeBroadcastBytes) continue;
    const double build = plan.Total(node, "time to build").value_or(0);
    const double send = plan.Total(node, "time to broadcast").value_or(0);
    const auto& children = plan.ChildrenOf(node);
    findings.push_back(
        {.millis_lost = build + send,
         .millis_on_driver = build + send,
         .hazard = bytes >= kHazardousBroadcastBytes,
         .summary = fmt::format("A broadcast of {} took the driver {} to build and {} to send.",
                                BytesText(bytes), TimeText(build), TimeText(send)),
         .advice =
             "Select fewer columns and rows of that side first. Or let the join shuffle: drop "
             "the broadcast hint, or lower spark.sql.autoBroadcastJoinThreshold.",
         .evidence = {{"broadcastBytes", bytes},
                      {"rows", plan.RowsOf(node).value_or(0)},
                      {"buildMillis", build},
                      {"broadcastMillis", send}},
         .stage =
             children.empty() ? std::nullopt : KeyOfLongest(plan.StagesBelow(*children.front())),
         .sql_operator = RefTo(&node)});
  }
}

}  // namespace

Rule LargeBroadcastRule() {
  return {.name = "large-broadcast", .lacks = LacksQueries, .check_query = CheckBroadcasts};
}

}  // namespace afterglow
