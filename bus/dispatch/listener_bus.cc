#include "bus/dispatch/listener_bus.h"

#include <exception>

namespace afterglow {

void ListenerBus::AddListener(SparkListener& listener) { listeners_.push_back(&listener); }

void ListenerBus::Post(const Event& event) {
  const std::vector<std::string> errors = Deliver(event);
  for (const std::string& error : errors) {
    Deliver(LogAnomaly{AnomalyKind::kListenerError, "exception", error});
  }
}

std::vector<std::string> ListenerBus::Deliver(const Event& event) {
  std::vector<std::string> errors;
  for (SparkListener* listener : listeners_) {
    try {
      listener->OnEvent(event);
    } catch (const std::exception& error) {
      errors.emplace_back(error.what());
    }
  }
  listener_errors_ += std::ssize(errors);
  return errors;
}

}  // namespace afterglow
