#include "store/model/scala_order.h"

#include <gmock/gmock.h>

namespace afterglow {
namespace {

TEST(ScalaOrder, IsTheGivenOrderUpToFourAndHashOrderBeyond) {
  EXPECT_THAT(InScalaOrder({9, 2, 7, 0}), testing::ElementsAre(9, 2, 7, 0));
  EXPECT_THAT(InScalaOrder({0, 1, 2, 3, 4, 5, 6, 7, 8, 9}),
              testing::ElementsAre(0, 5, 1, 6, 9, 2, 7, 3, 8, 4));
}

}  // namespace
}  // namespace afterglow
