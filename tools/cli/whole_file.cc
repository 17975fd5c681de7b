#include "tools/cli/whole_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <random>

#include "store/kv/database.h"
#include "tools/cli/command.h"

namespace afterglow {
namespace {

// A failure of the user's file must not pass for one of the store.
template <class Action>
void OnOutputFile(const Action& action) {
  try {
    action();
  } catch (const StoreError& error) {
    throw CommandError(ExitStatus::kFailed, error.what());
  }
}

}  // namespace

WholeFile::WholeFile(std::filesystem::path path)
    : path_(std::move(path)),
      draft_path_(path_.parent_path() /
                  fmt::format(".{}.{:08x}", path_.filename().string(), std::random_device()())) {
  OnOutputFile([&] {
    kv::CreateFolder(path_.parent_path());
    draft_.emplace(draft_path_, O_WRONLY | O_CREAT | O_EXCL);
  });
}

WholeFile::~WholeFile() {
  std::error_code ignored;
  std::filesystem::remove(draft_path_, ignored);
}

void WholeFile::Append(std::string_view bytes) {
  OnOutputFile([&] { draft_->Append(bytes); });
}

void WholeFile::Commit() {
  OnOutputFile([&] {
    draft_->Sync();
    std::error_code error;
    std::filesystem::rename(draft_path_, path_, error);
    if (error) kv::ThrowFileError("write", path_, error);
  });
}

}  // namespace afterglow
