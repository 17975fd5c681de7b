#pragma once

#include "bus/events/sql_events.h"

namespace afterglow {

// Turns a logged plan tree into the graph that Spark shows: wrappers vanish, code generation
// stages become clusters, and a reused exchange or subquery becomes an edge from its first use.
SqlPlan BuildPlanGraph(const SparkPlanInfo& root);

}  // namespace afterglow
