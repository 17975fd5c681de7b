#pragma once

// Runs the real program.

#include <sys/wait.h>

#include <string>
#include <vector>

#include "tests/support/files.h"

namespace afterglow {

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

inline std::string ShellWord(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

// The shell command that runs afterglow with these arguments.
inline std::string AfterglowCommand(const std::vector<std::string>& arguments) {
  std::string command = ShellWord(AFTERGLOW_BINARY);
  for (const std::string& argument : arguments) command += " " + ShellWord(argument);
  return command;
}

// The default store is a new one each time, never the user's.
inline Finished RunShell(const std::string& script) {
  const TempDir dir;
  const std::string command = "export XDG_DATA_HOME=" + ShellWord(dir.path().string()) + "; (" +
                              script + ") </dev/null >" + ShellWord((dir / "out").string()) +
                              " 2>" + ShellWord((dir / "err").string());
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadFile(dir / "out"),
          ReadFile(dir / "err")};
}

inline Finished RunAfterglow(const std::vector<std::string>& arguments) {
  return RunShell(AfterglowCommand(arguments));
}

}  // namespace afterglow
