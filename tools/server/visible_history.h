#pragma once

#include "tools/history/history_provider.h"

namespace afterglow {

// Who is asking.
struct Viewer {
  std::string user;
  std::vector<std::string> groups;

  // As in Spark, "*" among the users or the groups admits everyone.
  bool IsAmong(const Viewers& viewers) const;
  bool MayView(const AttemptSummary& attempt) const {
    return user == attempt.user || IsAmong(attempt.viewers);
  }
};

// The attempts that one viewer may see. The others are absent, exactly as if they had never been.
// Routes reach applications only through a provider, so none needs a check of its own.
class VisibleHistory final : public HistoryProvider {
 public:
  // `all` must outlive it.
  VisibleHistory(HistoryProvider& all, Viewer viewer) : all_(all), viewer_(std::move(viewer)) {}

  void ForEachApplication(const std::function<void(const Attempts&)>& visit) override;
  std::optional<Attempts> FindApplication(std::string_view app_id) override;
  std::optional<StatusReader> Open(const AttemptSummary& attempt) override;
  bool HidesAny() const override { return true; }

 private:
  Attempts Visible(const Attempts& attempts) const;

  HistoryProvider& all_;
  const Viewer viewer_;
};

}  // namespace afterglow
