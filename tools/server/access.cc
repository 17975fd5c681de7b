#include "tools/server/access.h"

#include <algorithm>

#include "store/model/spark_settings.h"
#include "tools/api/response.h"

namespace afterglow {

std::optional<Viewer> AccessPolicy::LimitedViewerOf(const HttpRequest& request) const {
  if (trusted_proxies.empty() && !enforces_acls) return std::nullopt;
  if (std::ranges::none_of(trusted_proxies, [&](const AddressRange& range) {
        return range.Contains(request.peer);
      })) {
    throw ApiError(kHttpForbidden,
                   "this server answers only through its proxy, and " + request.peer + " is none");
  }
  Viewer viewer;
  int users = 0;
  for (const Property& header : request.headers) {
    if (EqualsIgnoringCase(header.key, user_header)) {
      viewer.user = header.value;
      ++users;
    } else if (EqualsIgnoringCase(header.key, groups_header)) {
      std::ranges::move(SplitSparkList(header.value), std::back_inserter(viewer.groups));
    }
  }
  // Of two, one would be the client's own.
  if (users != 1 || viewer.user.empty()) {
    throw ApiError(kHttpForbidden, "the proxy must name one user in " + user_header);
  }
  if (!enforces_acls || viewer.IsAmong(admins)) return std::nullopt;
  return viewer;
}

}  // namespace afterglow
