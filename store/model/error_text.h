#pragma once

#include <string>
#include <string_view>

namespace afterglow {

// The innermost error in a stack trace or a failure reason.
struct RootError {
  std::string type;     // Such as "java.io.IOException" or "ValueError"; empty if it names none.
  std::string message;  // One line.

  // "type: message", of bounded length.
  std::string Text() const;
};

RootError RootErrorOf(std::string_view text);

// Whether it only says that the work was cancelled or interrupted.
bool IsCancellation(const RootError& error);

// Whether it says that the work was cut short by the application's stop.
bool IsShutdown(const RootError& error);

// The text with each number and id replaced by '#', so that like errors are equal.
std::string SignatureOf(const RootError& error);

}  // namespace afterglow
