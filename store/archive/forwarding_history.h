#pragma once

#include "store/archive/history_provider.h"

namespace afterglow {

// A base for a view of another history, which must outlive it. A view overrides what it changes.
class ForwardingHistory : public HistoryProvider {
 public:
  explicit ForwardingHistory(HistoryProvider& beneath) : beneath_(beneath) {}

  std::size_t List(const AttemptQuery& query, const Visitor& visit) override {
    return beneath_.List(query, visit);
  }
  std::optional<Attempts> FindApplication(std::string_view app_id) override {
    return beneath_.FindApplication(app_id);
  }
  std::optional<StatusReader> Open(const AttemptSummary& attempt) override {
    return beneath_.Open(attempt);
  }
  void ReadRuns(const FleetQuery& query, RunPosition& position,
                const std::function<bool(const FleetRun&)>& visit) override {
    beneath_.ReadRuns(query, position, visit);
  }
  void Total(Totaller totaller) override { beneath_.Total(totaller); }
  RunTotals TotalsOf(const AttemptSummary& attempt) override { return beneath_.TotalsOf(attempt); }
  JobRule job_rule() override { return beneath_.job_rule(); }
  const Viewer* viewer() const override { return beneath_.viewer(); }

 private:
  HistoryProvider& beneath_;
};

}  // namespace afterglow
