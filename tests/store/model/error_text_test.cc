#include "store/model/error_text.h"

#include <gtest/gtest.h>

namespace afterglow {
namespace {

TEST(RootErrorOf, FindsTheInnermostError) {
  const std::string aborted =
      "Job aborted due to stage failure: Task 2 in stage 2.0 failed 4 times, most recent failure: "
      "Lost task 2.3 in stage 2.0 (TID 19) (host executor 0): ";
  const std::pair<std::string, std::string> cases[] = {
      {"", ""},
      {"disk: full\nagain", "disk: full"},
      {"java.lang.NullPointerException\n\tat a.B.c(B.java:1)", "java.lang.NullPointerException"},
      {"a.OuterException: x\n\tat f\nCaused by: b.Middle: y\nCaused by: c.Inner: z\n",
       "c.Inner: z"},
      {"a.OuterException: java.io.IOException: gone", "java.io.IOException: gone"},
      {aborted + "a.B: c\n\tat f\n\nDriver stacktrace:\nCaused by: d.E: f", "a.B: c"},
      {aborted + "a.PythonException: Traceback (most recent call last):\n  File \"x\"\n    f()\n"
                 "KeyError: 'k'\n\n\tat f",
       "KeyError: 'k'"},
      {aborted + "ExecutorLostFailure (executor 1 exited) Reason: Container killed\nmore",
       "ExecutorLostFailure: Container killed"},
      {"FetchFailed(null, shuffleId=0, message=\na.FetchFailedException: x\nCaused by: b.C: d\n)",
       "FetchFailed: b.C: d"},
  };
  for (const auto& [text, root] : cases) EXPECT_EQ(RootErrorOf(text).Text(), root) << text;
}

TEST(RootErrorOf, CutsALongMessageBetweenCharacters) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += "é";
  const std::string root = RootErrorOf(text).Text();
  EXPECT_LE(root.size(), 300);
  EXPECT_TRUE(root.ends_with("é..."));
}

TEST(SignatureOf, IgnoresNumbersAndIdsOnly) {
  const auto signature = [](std::string_view text) { return SignatureOf(RootErrorOf(text)); };
  EXPECT_EQ(signature("a.B: no part-007 at 3fa9"), signature("a.B: no part-12 at c0de"));
  EXPECT_NE(signature("a.B: no part-007"), signature("a.B: bad part-007"));
}

}  // namespace
}  // namespace afterglow
