#include "tools/history/writer_lock.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "store/kv/database.h"

namespace afterglow {
namespace {

std::string DescribeThisProcess() {
  std::array<char, 256> host{};
  const bool named = ::gethostname(host.data(), host.size() - 1) == 0;
  return fmt::format("process {} on {}, since {:%F %T} UTC", ::getpid(),
                     named ? host.data() : "an unnamed host", fmt::gmtime(std::time(nullptr)));
}

}  // namespace

WriterLock::WriterLock(const std::filesystem::path& path) : file_(path, O_RDWR | O_CREAT) {
  if (!file_.TryLock()) {
    const std::string holder = file_.ReadAll();
    throw StoreError(fmt::format(
        "the store {} already has a writer: {}", path.parent_path().string(),
        holder.empty() ? "a process that is just starting" : holder.substr(0, holder.find('\n'))));
  }
  file_.Truncate();
  file_.Append(DescribeThisProcess() + '\n');
}

}  // namespace afterglow
