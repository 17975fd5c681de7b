#include "bus/decode/task_shortcut.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "bus/decode/event_decoder.h"
#include "tests/support/files.h"

namespace afterglow {
namespace {

// Spark 1.x and 2.x, with a visible accumulator.
constexpr std::string_view kOldHead =
    R"({"Event":"SparkListenerTaskEnd","Stage ID":5,"Stage Attempt ID":0,"Task Type":"ResultTask",)"
    R"("Task End Reason":{"Reason":"Success"},"Task Info":{"Task ID":26,"Index":1,"Attempt":0,)"
    R"("Launch Time":100,"Executor ID":"2","Host":"h","Locality":"ANY","Speculative":true,)"
    R"("Getting Result Time":0,"Finish Time":149,"Failed":false,"Accumulables":[)"
    R"({"ID":1,"Name":"counter","Update":"4","Value":"12"}]})";
constexpr std::string_view kOldTails[] = {
    "}",
    R"(,"Task Metrics":{"Host Name":"h1","Result Size":18,"Input Metrics":{"Bytes Read":32}}})",
    R"(,"Task Metrics":{"Executor Run Time":-7,"Vendor Time":3,"Updated Blocks":[]}})",
};

// The task lines that the shortcut is meant for.
std::vector<std::string> UsualTaskLines() {
  std::vector<std::string> lines;
  for (const std::string_view tail : kOldTails) lines.push_back(std::string(kOldHead).append(tail));
  for (const char* log : {"local-1798212754468", "local-1798213134443"}) {
    std::ifstream in(TestData("generated/logs") / log);
    for (std::string line; std::getline(in, line);) {
      if (line.starts_with(R"({"Event":"SparkListenerTaskStart")") ||
          line.find(R"({"Reason":"Success"})") != std::string::npos) {
        lines.push_back(line);
      }
    }
  }
  return lines;
}

bool SameEvents(const EventBatch& a, const EventBatch& b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

std::size_t PickBelow(std::size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

// Changes `line` at one place, most often where a value starts or ends.
void Mutate(std::string& line) {
  constexpr std::string_view kSplices[] = {"",
                                           "0",
                                           "7",
                                           "-",
                                           "-0",
                                           ".5",
                                           "e2",
                                           "9999999999",
                                           "99999999999999999999",
                                           "123456789012345",
                                           " ",
                                           "\"",
                                           "\\",
                                           "\\n",
                                           "\t",
                                           "\xff",
                                           "é",
                                           ",",
                                           "}",
                                           "]",
                                           "null",
                                           "true",
                                           "NaN",
                                           R"(,"Stage ID":9)",
                                           R"(,"Result Size":9)",
                                           R"(,"Task Metrics":{})",
                                           R"(,"Failed":true)",
                                           R"(,"New":1)",
                                           R"(,"Internal":false)"};
  std::size_t at = PickBelow(line.size());
  if (const std::size_t anchor = PickBelow(4); anchor != 0) {
    at = anchor == 1 ? line.find(':', at) + 1 : line.find_first_of(",}", at);
  }
  line.replace(std::min(at, line.size()), PickBelow(4) / 3,
               kSplices[PickBelow(std::size(kSplices))]);
}

TEST(TaskShortcutTest, TakesEveryUsualLineAndAgreesWithTheGeneralDecoder) {
  const std::vector<std::string> lines = UsualTaskLines();
  ASSERT_GT(lines.size(), 100);
  TaskShortcut shortcut;
  EventDecoder general(EventDecoder::Shortcut::kOff);
  EventBatch fast;
  for (const std::string& line : lines) {
    EventBatch slow;
    fast.Clear();
    general.Decode(line, slow);
    ASSERT_TRUE(shortcut.TryDecode(line, fast)) << line;
    ASSERT_TRUE(SameEvents(fast, slow)) << line;
  }
}

TEST(TaskShortcutTest, AgreesWithTheGeneralDecoderOnMutatedLines) {
  const std::vector<std::string> lines = UsualTaskLines();
  EXPECT_TRUE(rc::check([&] {
    EventDecoder with(EventDecoder::Shortcut::kOn);
    EventDecoder without(EventDecoder::Shortcut::kOff);
    EventBatch fast;
    for (int round = 0; round < 100; ++round) {
      std::string line = lines[PickBelow(round % 4 == 0 ? std::size(kOldTails) : lines.size())];
      for (std::size_t count = PickBelow(3); count > 0; --count) Mutate(line);
      EventBatch slow;
      fast.Clear();
      with.Decode(line, fast);
      without.Decode(line, slow);
      if (!SameEvents(fast, slow)) RC_FAIL(line);
    }
  }));
}

}  // namespace
}  // namespace afterglow
