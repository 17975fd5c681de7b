#pragma once

// The routes that every Api has, one group a file.

#include "tools/api/route_table.h"

namespace afterglow {

void AddApplicationRoutes(RouteTable& routes);
void AddComparisonRoutes(RouteTable& routes);
void AddDiagnosisRoute(RouteTable& routes);
void AddEntityRoutes(RouteTable& routes);
void AddExportRoutes(RouteTable& routes);
void AddListRoutes(RouteTable& routes);
void AddLogDownloadRoute(RouteTable& routes);
void AddOutcomeRoute(RouteTable& routes);
void AddSearchRoutes(RouteTable& routes);
void AddStageRoutes(RouteTable& routes);
void AddStreamingRoutes(RouteTable& routes);
void AddTaskTableRoute(RouteTable& routes);

// The stage attempt that the parameters {stage} and {stageAttempt} name.
StageKey RequestedStage(const Parameters& parameters);

}  // namespace afterglow
