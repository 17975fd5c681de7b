#pragma once

#include "bus/events/sql_events.h"

namespace afterglow {

// Turns a logged plan tree into the graph that Spark shows: wrappers vanish, code generation
// stages become clusters, and a reused exchange or subquery becomes an edge from its first use.
// An adaptive query has many plans, so the memory of the former one can be `recycled`.
SqlPlan BuildPlanGraph(const SparkPlanInfo& root, SqlPlan recycled = {});

}  // namespace afterglow
