#pragma once

#include "tools/api/route_table.h"
#include "tools/history/history_service.h"

namespace afterglow {

// Adds /api/afterglow/v1/logs: what became of every log seen. `service` must outlive the routes.
void AddLogsRoute(RouteTable& routes, const HistoryService& service);

}  // namespace afterglow
