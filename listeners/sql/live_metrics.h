#pragma once

#include <map>
#include <memory>

#include "listeners/live/publisher.h"
#include "listeners/sql/stage_values.h"

namespace afterglow {

// The metrics of one open SQL execution. If the publisher has a background, they are aggregated
// there, from a copy, so that the listener goes on with events that change or free the original.
class LiveMetrics final : public LiveEntity {
 public:
  LiveMetrics(Publisher& publisher, const SqlExecution& execution)
      : LiveEntity(publisher), execution_(execution) {}

  // Deletes an execution's record, after any aggregation of it that is under way.
  static void Delete(Publisher& publisher, std::int64_t execution_id);

  std::shared_ptr<KnownMetrics> known = std::make_shared<KnownMetrics>();
  std::map<std::int32_t, std::shared_ptr<StageValues>> stages;
  std::vector<AccumulatorUpdate> driver_updates;

 private:
  void WriteTo(StatusWriter& writer) override;
  bool IsBeingWritten() const override;
  std::vector<const StageValues*> OrderedStages() const;

  const SqlExecution& execution_;
  std::optional<BackgroundWrites::Ticket> last_aggregation_;
};

}  // namespace afterglow
