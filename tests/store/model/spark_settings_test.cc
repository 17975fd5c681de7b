#include "store/model/spark_settings.h"

#include <gtest/gtest.h>

namespace afterglow {
namespace {

TEST(ParseSparkSize, ReadsEverySuffixAndNothingElse) {
  EXPECT_EQ(ParseSparkSize("512", 1 << 20), 512 << 20);
  EXPECT_EQ(ParseSparkSize("512b", 1 << 20), 512);
  EXPECT_EQ(ParseSparkSize("3Kb"), 3072);
  EXPECT_EQ(ParseSparkSize("10G"), std::int64_t{10} << 30);
  for (const char* text : {"", "g", "1.5g", "-1", "1x", "1 g", "99999999p"}) {
    EXPECT_EQ(ParseSparkSize(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace afterglow
