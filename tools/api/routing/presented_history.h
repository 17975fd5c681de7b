#pragma once

#include <memory>

#include "listeners/live/redactor.h"
#include "store/archive/forwarding_history.h"

namespace afterglow {

// What is changed as records are read, so that it holds for attempts stored earlier too.
struct Presentation {
  std::optional<Redactor> redactor;
  std::optional<std::string> executor_log_url;  // A pattern for ExecutorLogUrls().
  bool keep_running_log_urls = false;           // Leave those of incomplete attempts as logged.
  bool hides_secrets = false;                   // See secrets.h. It is not for use with the others.
};

// Another history, with a Presentation applied beneath every route, page and export.
class PresentedHistory final : public ForwardingHistory {
 public:
  // `stored` must outlive it.
  PresentedHistory(HistoryProvider& stored, Presentation presentation)
      : ForwardingHistory(stored), presentation_(std::move(presentation)) {}
  PresentedHistory(std::unique_ptr<HistoryProvider> stored, Presentation presentation)
      : ForwardingHistory(*stored),
        owned_(std::move(stored)),
        presentation_(std::move(presentation)) {}

  std::optional<StatusReader> Open(const AttemptSummary& attempt) override;

 private:
  const std::unique_ptr<HistoryProvider> owned_;
  const Presentation presentation_;
};

}  // namespace afterglow
