#include "tools/server/visible_history.h"

#include <algorithm>

namespace afterglow {

bool Viewer::IsAmong(const Viewers& viewers) const {
  return std::ranges::any_of(
             viewers.users, [&](const std::string& name) { return name == "*" || name == user; }) ||
         std::ranges::any_of(viewers.groups, [&](const std::string& name) {
           return name == "*" || std::ranges::find(groups, name) != groups.end();
         });
}

void VisibleHistory::ForEachApplication(const std::function<void(const Attempts&)>& visit) {
  all_.ForEachApplication([&](const Attempts& attempts) {
    if (const Attempts visible = Visible(attempts); !visible.empty()) visit(visible);
  });
}

std::optional<Attempts> VisibleHistory::FindApplication(std::string_view app_id) {
  Attempts visible = Visible(all_.FindApplication(app_id).value_or(Attempts()));
  if (visible.empty()) return std::nullopt;
  return visible;
}

std::optional<StatusReader> VisibleHistory::Open(const AttemptSummary& attempt) {
  std::optional<StatusReader> reader = all_.Open(attempt);
  // Another log with the same id may have taken its place since it was listed.
  const std::optional<AttemptSummary> stored =
      reader ? reader->Find<AttemptSummary>() : std::nullopt;
  if (!stored || !viewer_.MayView(*stored)) return std::nullopt;
  return reader;
}

Attempts VisibleHistory::Visible(const Attempts& attempts) const {
  Attempts visible;
  std::ranges::copy_if(attempts, std::back_inserter(visible),
                       [&](const AttemptSummary& each) { return viewer_.MayView(each); });
  return visible;
}

}  // namespace afterglow
