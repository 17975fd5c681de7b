#include "store/base/search.h"

#include <gmock/gmock.h>

namespace afterglow {
namespace {

TEST(FoldedTest, IsTheSameWhateverTheCaseOrTheEncodingOfAccents) {
  EXPECT_EQ(Folded("ÜBERBLICK"), "überblick");
  EXPECT_EQ(Folded("U\u0308berblick"), "überblick");
  EXPECT_EQ(Folded("Straße"), Folded("STRASSE"));
  EXPECT_EQ(Folded("ΟΔΌΣ"), Folded("οδός"));
  EXPECT_EQ(Folded("A\xff"), "a\ufffd");
}

TEST(SearchWordsTest, WantsEachWordInSomeField) {
  const SearchWords words(" Orders\u00a0 CAROL\t");
  EXPECT_THAT(words.folded(), testing::ElementsAre("orders", "carol"));
  EXPECT_FALSE(words.AreAll(words.FoundIn("orders_rollup")));
  EXPECT_TRUE(words.AreAll(words.FoundIn("orders_rollup") | words.FoundIn("Carol")));
  EXPECT_TRUE(SearchWords(" ").AreAll(0));
}

TEST(SearchWordsTest, TakesALoneNumberForAnId) {
  EXPECT_EQ(SearchWords("11 ").id(), 11);
  EXPECT_EQ(SearchWords("11 host").id(), std::nullopt);
}

TEST(SearchWordsTest, LooksForNoMoreThanItsLimit) {
  std::string typed;
  for (std::size_t i = 0; i < 2 * SearchWords::kMost; ++i) typed += "a ";
  const SearchWords words(typed);
  EXPECT_EQ(words.folded().size(), SearchWords::kMost);
  EXPECT_TRUE(words.AreAll(words.FoundIn("a")));
}

}  // namespace
}  // namespace afterglow
