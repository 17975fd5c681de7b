// Stops a writer at its first change to the disk, then at its second, and so on. The C library's
// functions are replaced in this program for that, so LevelDB's calls count too.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "tests/tools/history/store_fixture.h"

namespace afterglow {
namespace {

enum class Fault : std::uint8_t { kNone, kKill, kFullDisk };

std::atomic<Fault> planned_fault = Fault::kNone;
std::atomic<int> steps_before_fault = 0;

bool FaultIsDue() { return planned_fault != Fault::kNone && --steps_before_fault < 0; }

int Strike() {
  if (planned_fault == Fault::kKill) std::raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}

template <class Result, class... Arguments>
Result CallLibrary(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

template <class... Arguments>
int StepOnDisk(const char* name, Arguments... arguments) {
  return FaultIsDue() ? Strike() : CallLibrary<int>(name, arguments...);
}

}  // namespace

extern "C" {
ssize_t write(int file, const void* bytes, size_t count) {
  if (file <= STDERR_FILENO || !FaultIsDue())
    return CallLibrary<ssize_t>("write", file, bytes, count);
  CallLibrary<ssize_t>("write", file, bytes, count / 2);
  return Strike();
}
int fsync(int file) { return StepOnDisk("fsync", file); }
int fdatasync(int file) { return StepOnDisk("fdatasync", file); }
int mkdir(const char* path, mode_t mode) noexcept { return StepOnDisk("mkdir", path, mode); }
int rename(const char* from, const char* to) noexcept { return StepOnDisk("rename", from, to); }
}

namespace {

using testing::AnyOf;
using testing::IsEmpty;

class FaultTest : public StoreFixture {
 protected:
  // Adds "new", replaces "grown" and removes "gone". Returns whether all of it worked.
  bool Change(std::optional<StoreWriter>& writer) const {
    try {
      if (!writer) writer.emplace(store_);
      const bool added = writer->Ingest(new_log_).outcome != Outcome::kFailed;
      const bool replaced = writer->Ingest(grown_log_).outcome != Outcome::kFailed;
      writer->Remove("gone");
      return added && replaced;
    } catch (const StoreError&) {
      return false;
    }
  }

  // `interrupt` makes the change with a fault, and returns false if it ended before the fault.
  void AtEachStep(const std::function<bool(std::optional<StoreWriter>&)>& interrupt) {
    for (const LogShape& shape : {LogShape{"kept", 1}, LogShape{"grown", 2}, LogShape{"gone", 5}}) {
      Ingest(MakeLog(shape.id, shape));
    }
    CopyFolder(store_, dir_ / "before");
    int step = 0;
    for (bool struck = true; struck && !HasFailure(); ++step) {
      SCOPED_TRACE(step);
      CopyFolder(dir_ / "before", store_);
      std::optional<StoreWriter> writer;
      steps_before_fault = step;
      struck = interrupt(writer);
      ExpectWholeOrAbsent();
      EXPECT_TRUE(Change(writer));
      EXPECT_THAT(writer.value().repairs(), IsEmpty());
      EXPECT_EQ(Stored(), (ExecutorCounts{{"kept", 1}, {"grown", 3}, {"new", 4}}));
      EXPECT_EQ(StoreFolder::Open(store_).ListAttempts().size(), 3);
    }
    EXPECT_GT(step, 30);
  }

  void ExpectWholeOrAbsent() const {
    ExecutorCounts stored = Stored();
    EXPECT_EQ(stored["kept"], 1);
    EXPECT_THAT(stored["grown"], AnyOf(2, 3));
    EXPECT_TRUE(!stored.contains("new") || stored["new"] == 4);
    EXPECT_TRUE(!stored.contains("gone") || stored["gone"] == 5);
    EXPECT_THAT(Problems(), IsEmpty());
  }

  bool ChangeWithFullDisk(std::optional<StoreWriter>& writer) const {
    planned_fault = Fault::kFullDisk;
    Change(writer);
    planned_fault = Fault::kNone;
    return steps_before_fault < 0;
  }

  const EventLog new_log_ = MakeLog("new", {"new", 4});
  const EventLog grown_log_ = MakeLog("grown-later", {"grown", 3});
};

TEST_F(FaultTest, KillAtAnyStepLeavesEachApplicationWholeOrAbsent) {
  AtEachStep([&](std::optional<StoreWriter>& writer) {
    const pid_t child = fork();
    if (child == 0) {
      planned_fault = Fault::kKill;
      const bool done = Change(writer);
      writer.reset();
      _exit(done ? 0 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_THAT(status, AnyOf(0, SIGKILL));
    return status != 0;
  });
}

TEST_F(FaultTest, FullDiskAtAnyStepLosesNothingAndTheSameWriterCarriesOn) {
  AtEachStep([&](std::optional<StoreWriter>& writer) { return ChangeWithFullDisk(writer); });
}

TEST_F(FaultTest, StoreWhoseCreationFailedAtAnyStepCanBeUsed) {
  bool struck = true;
  for (int step = 0; struck && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    std::filesystem::remove_all(store_);
    std::optional<StoreWriter> writer;
    steps_before_fault = step;
    struck = ChangeWithFullDisk(writer) && !writer;
    writer.reset();
    EXPECT_TRUE(Change(writer));
    EXPECT_EQ(Stored(), (ExecutorCounts{{"grown", 3}, {"new", 4}}));
  }
}

}  // namespace
}  // namespace afterglow
