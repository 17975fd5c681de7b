#pragma once

#include <sys/prctl.h>

#include <csignal>
#include <optional>

#include "tests/support/process.h"
#include "tests/support/wait_until.h"

namespace afterglow {

// `rclone serve s3` on loopback, which checks signatures. Each folder in `root` is a bucket.
class RcloneServer {
 public:
  static constexpr const char* kAccessKey = "afterglow";
  static constexpr const char* kSecretKey = "se/cr+et";

  // What AFTERGLOW_RCLONE names, which must then work, or else one on the PATH that can serve S3.
  static std::optional<std::string> Find() {
    if (const char* named = std::getenv("AFTERGLOW_RCLONE")) return named;
    if (RunShell("rclone serve s3 --help | grep -q auth-key").status == 0) return "rclone";
    return std::nullopt;
  }

  RcloneServer(const std::string& program, const std::filesystem::path& root) {
    const std::string log = dir_ / "log";
    WriteFile(log, "");
    const std::string command = "exec " + ShellWord(program) +
                                " serve s3 --config '' --addr 127.0.0.1:0 --auth-key " +
                                kAccessKey + "," + kSecretKey + " " + ShellWord(root.string()) +
                                " >>" + ShellWord(log) + " 2>&1";
    pid_ = fork();
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
      _exit(127);
    }
    if (pid_ < 0) throw std::runtime_error("cannot start rclone");
    WaitUntil("rclone names its port", [&] {
      if (waitpid(pid_, nullptr, WNOHANG) == pid_)
        throw std::runtime_error("rclone ended: " + ReadFile(log));
      constexpr std::string_view kAddress = "http://127.0.0.1:";
      const std::string output = ReadFile(log);
      const std::size_t at = output.find(kAddress);
      if (at == std::string::npos || output.find('\n', at) == std::string::npos) return false;
      port_ = std::stoi(output.substr(at + kAddress.size()));
      return true;
    });
  }
  ~RcloneServer() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  int port() const { return port_; }

 private:
  TempDir dir_;
  pid_t pid_ = -1;
  int port_ = 0;
};

}  // namespace afterglow
