#include "tools/server/turns.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "tests/support/hand_made_history.h"
#include "tests/support/wait_until.h"
#include "tools/server/abandonable_history.h"

namespace afterglow {
namespace {

class TurnsTest : public testing::Test {
 protected:
  Response Work(const std::string& text) {
    ++done;
    return TextResponse(kHttpOk, text);
  }

  // Asks from another thread, and returns once that waits.
  std::future<std::string> Ask(const std::string& question, const std::string& text) {
    auto answer = std::async(std::launch::async, [=, this] {
      const auto is_abandoned = [&] { return !(waits = true); };
      return turns.Take(question, is_abandoned, [&] { return Work(text); }).value().Text();
    });
    WaitUntil("it waits", [&] { return waits.load(); });
    return answer;
  }

  static bool Stays() { return false; }
  static bool Leaves() { return true; }

  Turns turns{1};
  std::atomic<int> done = 0;
  std::atomic<bool> waits = false;
  std::future<std::string> patient;
};

TEST_F(TurnsTest, WorkWaitsForAFreePlaceAndAbandonedWorkIsNeverDone) {
  turns.Take("a", Stays, [&] {
    patient = Ask("b", "second");
    EXPECT_FALSE(turns.Take("c", Leaves, [&] { return Work("third"); }));
    EXPECT_EQ(done, 0);
    return Work("first");
  });
  EXPECT_EQ(patient.get(), "second");
  EXPECT_EQ(done, 2);
}

TEST_F(TurnsTest, TheSameQuestionIsWorkedOutOnceWhileItIsUnderWay) {
  turns.Take("a", Stays, [&] {
    patient = Ask("a", "second");
    return Work("first");
  });
  EXPECT_EQ(patient.get(), "first");
  EXPECT_EQ(turns.Take("a", Stays, [&] { return Work("later"); }).value().Text(), "later");
}

TEST_F(TurnsTest, WhoeverSharedAbandonedWorkDoesItAgain) {
  turns.Take("a", Leaves, [&] {
    patient = Ask("a", "second");
    return Work("cut short");
  });
  EXPECT_EQ(patient.get(), "second");
}

TEST(AbandonableHistoryTest, ReadingStopsOnlyOnceTheRequestIsAbandoned) {
  HandMadeHistory stored;
  bool is_abandoned = false;
  int looks = 0;
  AbandonableHistory history(stored, [&] { return ++looks > 0 && is_abandoned; });
  const StatusReader reader = history.Open({}).value();
  WaitUntil("it has looked", [&] { return !reader.Find<JobData>(0) && looks > 0; });
  is_abandoned = true;
  EXPECT_THROW(WaitUntil("it stops", [&] { return reader.Find<JobData>(0).has_value(); }),
               ApiError);
}

}  // namespace
}  // namespace afterglow
