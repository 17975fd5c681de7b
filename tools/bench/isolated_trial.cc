#include "tools/bench/isolated_trial.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "store/kv/file.h"

namespace afterglow {
namespace {

std::error_code LastSystemError() { return {errno, std::generic_category()}; }

class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent)
      : path_(parent / "afterglow-bench-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      kv::ThrowFileError("create a folder in", parent, LastSystemError());
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// What the child leaves for its parent.
struct ChildReport {
  TrialResult result;
  std::array<char, 4096> error = {};  // Ends in a zero.
};

std::shared_ptr<ChildReport> MapSharedReport() {
  void* const memory =
      mmap(nullptr, sizeof(ChildReport), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(LastSystemError(), "cannot map memory");
  return {new (memory) ChildReport, [](ChildReport* report) { munmap(report, sizeof *report); }};
}

// Returns the child's wait status. As with system(3), Ctrl-C ends only the child.
int RunInChild(const std::function<int()>& work, rusage& usage) {
  const auto on_interrupt = std::signal(SIGINT, SIG_IGN);
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGINT, on_interrupt);
    _exit(work());
  }
  int status = 0;
  const bool waited = child > 0 && TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage)) == child;
  const std::error_code cause = LastSystemError();
  std::signal(SIGINT, on_interrupt);
  if (!waited) throw std::system_error(cause, "cannot run a child process");
  return status;
}

}  // namespace

IsolatedResult RunIsolatedTrial(const Workload& workload, const TrialSettings& settings,
                                const std::filesystem::path& parent) {
  const ScratchFolder folder(parent);
  const std::shared_ptr<ChildReport> report = MapSharedReport();
  const auto work = [&] {
    try {
      report->result = RunTrial(workload, settings, folder.path());
      return EXIT_SUCCESS;
    } catch (const std::exception& error) {
      std::string_view(error.what()).copy(report->error.data(), report->error.size() - 1);
      return EXIT_FAILURE;
    }
  };
  rusage usage = {};
  const int status = RunInChild(work, usage);
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(fmt::format("the run was ended by signal {}", WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) != EXIT_SUCCESS) throw std::runtime_error(report->error.data());
  return {report->result, std::int64_t{usage.ru_maxrss} * 1024};
}

}  // namespace afterglow
