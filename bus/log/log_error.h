#pragma once

#include <stdexcept>

namespace afterglow {

// A log that cannot be found or read. The message, meant for the user, names the file and cause.
class LogError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace afterglow
