#pragma once

#include "tools/server/address_range.h"
#include "tools/server/http_request.h"
#include "tools/server/visible_history.h"

namespace afterglow {

// Whom a server believes, and whether it holds them to applications' view ACLs.
struct AccessPolicy {
  std::vector<AddressRange> trusted_proxies;  // With none, nobody is asked who they are.
  std::string user_header = "X-Forwarded-User";
  std::string groups_header;  // With none, nobody is in a group.
  bool enforces_acls = false;
  Viewers admins;

  // Whose rights bound the answer; nullopt if the request may see everything.
  // Throws a 403 if it did not come through a trusted proxy, or does not name one user.
  std::optional<Viewer> LimitedViewerOf(const HttpRequest& request) const;
};

}  // namespace afterglow
