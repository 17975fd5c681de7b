#include "tools/server/access.h"

#include <algorithm>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v6.hpp>

#include "store/model/basics.h"
#include "store/model/spark_settings.h"
#include "tools/api/routing/response.h"
#include "tools/api/routing/target.h"

namespace afterglow {
namespace {

namespace ip = boost::asio::ip;

// An IPv4 address in its mapped form. One with a zone, as in fe80::1%eth0, is refused.
std::optional<ip::address_v6> ParseAsV6(const std::string& text) {
  boost::system::error_code error;
  const ip::address address = ip::make_address(text, error);
  if (error || text.find('%') != std::string::npos) return std::nullopt;
  return address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4()) : address.to_v6();
}

// How a gateway such as Knox, which logs in as itself, names the user behind it.
std::optional<std::string> UserToActAs(const HttpRequest& request) {
  std::optional<std::string> user;
  for (const Property& parameter : ParseTarget(request.target).query) {
    if (parameter.key != "doAs") continue;
    // Of two, one would be the client's own.
    if (parameter.value.empty() || user.value_or(parameter.value) != parameter.value)
      throw ApiError(kHttpForbidden, "doAs must name one user");
    user = parameter.value;
  }
  return user;
}

}  // namespace

std::optional<AddressRange> AddressRange::Parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const std::optional<ip::address_v6> address = ParseAsV6(text.substr(0, slash));
  const std::int64_t width = text.find(':') == std::string::npos ? 32 : 128;
  const std::int64_t prefix =
      slash == std::string::npos ? width : ParseInt(text.substr(slash + 1)).value_or(-1);
  if (!address || prefix < 0 || prefix > width) return std::nullopt;
  AddressRange range;
  range.prefix_bits_ = 128 - width + prefix;
  range.network_ = ip::network_v6(*address, range.prefix_bits_).network().to_bytes();
  return range;
}

bool AddressRange::Contains(const std::string& address) const {
  const std::optional<ip::address_v6> other = ParseAsV6(address);
  return other && ip::network_v6(*other, prefix_bits_).network() == ip::address_v6(network_);
}

std::size_t VisibleHistory::List(const AttemptQuery& query, const Visitor& visit) {
  AttemptQuery limited = query;
  limited.filter.viewer = &viewer_;
  return ForwardingHistory::List(limited, [&](const Attempts& attempts) {
    const Attempts visible = Visible(attempts);
    return visible.empty() || visit(visible);
  });
}

std::optional<Attempts> VisibleHistory::FindApplication(std::string_view app_id) {
  Attempts visible = Visible(ForwardingHistory::FindApplication(app_id).value_or(Attempts()));
  if (visible.empty()) return std::nullopt;
  return visible;
}

std::optional<StatusReader> VisibleHistory::Open(const AttemptSummary& attempt) {
  std::optional<StatusReader> reader = ForwardingHistory::Open(attempt);
  // Another log with the same id may have taken its place since it was listed.
  const std::optional<AttemptSummary> stored =
      reader ? reader->Find<AttemptSummary>() : std::nullopt;
  if (!stored || !viewer_.MayView(*stored)) return std::nullopt;
  return reader;
}

void VisibleHistory::ReadRuns(const FleetQuery& query, RunPosition& position,
                              const std::function<bool(const FleetRun&)>& visit) {
  FleetQuery limited = query;
  limited.viewer = &viewer_;
  ForwardingHistory::ReadRuns(limited, position, visit);
}

Attempts VisibleHistory::Visible(const Attempts& attempts) const {
  Attempts visible;
  std::ranges::copy_if(attempts, std::back_inserter(visible),
                       [&](const AttemptSummary& each) { return viewer_.MayView(each); });
  return visible;
}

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
  if (!enforces_acls) return std::nullopt;
  if (const auto other = UserToActAs(request); other && *other != viewer.user) {
    if (!viewer.IsAmong(admins))
      throw ApiError(kHttpForbidden, "only an admin may act as another user, with doAs");
    viewer = {.user = *other};  // The groups were the admin's.
  }
  if (viewer.IsAmong(admins)) return std::nullopt;
  return viewer;
}

}  // namespace afterglow
