#pragma once

// Who may see what. Nothing here changes once it is made, so any thread may use it.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "store/archive/forwarding_history.h"
#include "tools/server/http_server.h"

namespace afterglow {

// One IP address, or a network such as 10.0.0.0/8 or fd00::/8.
class AddressRange {
 public:
  static std::optional<AddressRange> Parse(const std::string& text);

  // An IPv4 address counts in either of its forms, as a dual-stack socket reports the mapped one.
  bool Contains(const std::string& address) const;

 private:
  std::array<unsigned char, 16> network_ = {};
  std::uint16_t prefix_bits_ = 0;
};

// The attempts that one viewer may see. The others are absent, exactly as if they had never been.
// Routes reach applications only through a provider, so none needs a check of its own.
class VisibleHistory final : public ForwardingHistory {
 public:
  // `all` must outlive it.
  VisibleHistory(HistoryProvider& all, Viewer viewer)
      : ForwardingHistory(all), viewer_(std::move(viewer)) {}

  std::size_t List(const AttemptQuery& query, const Visitor& visit) override;
  std::optional<Attempts> FindApplication(std::string_view app_id) override;
  std::optional<StatusReader> Open(const AttemptSummary& attempt) override;
  void ReadRuns(const FleetQuery& query, RunPosition& position,
                const std::function<bool(const FleetRun&)>& visit) override;
  const Viewer* viewer() const override { return &viewer_; }

 private:
  Attempts Visible(const Attempts& attempts) const;

  const Viewer viewer_;
};

// Whom a server believes, and whether it holds them to applications' view ACLs.
struct AccessPolicy {
  std::vector<AddressRange> trusted_proxies;  // With none, nobody is asked who they are.
  std::string user_header = "X-Forwarded-User";
  std::string groups_header;  // With none, nobody is in a group.
  bool enforces_acls = false;
  Viewers admins;

  // Whose rights bound the answer; nullopt if the request may see everything.
  // Throws a 403 if it did not come through a trusted proxy, does not name one user, or has the
  // parameter doAs name another without being an admin's.
  std::optional<Viewer> LimitedViewerOf(const HttpRequest& request) const;
};

}  // namespace afterglow
