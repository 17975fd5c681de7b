#pragma once

// The routes that every Api has, one group a file.

#include "tools/api/route_table.h"

namespace afterglow {

void AddApplicationRoutes(RouteTable& routes);
void AddComparisonRoutes(RouteTable& routes);
void AddDiagnosisRoute(RouteTable& routes);
void AddEntityRoutes(RouteTable& routes);
void AddExportRoutes(RouteTable& routes);
void AddGraphRoutes(RouteTable& routes);
void AddListRoutes(RouteTable& routes);
void AddLogDownloadRoute(RouteTable& routes);
void AddOutcomeRoute(RouteTable& routes);
void AddSearchRoutes(RouteTable& routes);
void AddStageDetailRoutes(RouteTable& routes);
void AddStageRoutes(RouteTable& routes);
void AddStreamingRoutes(RouteTable& routes);
void AddTaskDistributionRoute(RouteTable& routes);
void AddTaskRowsRoute(RouteTable& routes);
void AddTaskTableRoute(RouteTable& routes);
void AddTaskTimelineRoute(RouteTable& routes);
void AddTimelineRoute(RouteTable& routes);

// The stage attempt that the parameters {stage} and {stageAttempt} name.
StageKey RequestedStage(const Parameters& parameters);
// Throws a 404 if there is no such stage attempt.
StageData RequireStage(const OpenAttempt& attempt, StageKey key);

}  // namespace afterglow
