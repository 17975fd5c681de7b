#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "tools/cli/grid.h"
#include "tools/cli/terminal.h"

namespace afterglow {
namespace {

TEST(TerminalTest, SpellsOutWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\r\n\t\x7f"), R"(a\u001b[2J\r\n\t\u007f)");
  EXPECT_EQ(Printable("\xc2\x9b \x9b \xe2\x80\xae \xe2\x81\xa6 \xe2\x80"),
            R"(\u009b \x9b \u202e \u2066 \xe2\x80)");
  EXPECT_EQ(Printable("café 日本"), "café 日本");
}

TEST(TerminalTest, MeasuresAndCutsByCells) {
  EXPECT_EQ(DisplayWidth("日本e\u0301"), 5U);
  EXPECT_EQ(Abbreviated("日本語", 6), "日本語");
  EXPECT_EQ(Abbreviated("日本語", 4), "日…");
}

TEST(TerminalTest, EscapesJsonHoweverItIsCutIntoPieces) {
  const std::string json = "[\n\"é\xe2\x80\xae\"]";
  for (std::size_t cut = 0; cut <= json.size(); ++cut) {
    testing::internal::CaptureStdout();
    JsonPrinter print;
    print(json.substr(0, cut));
    print(json.substr(cut));
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "[\n\"é\\u202e\"]") << cut;
  }
}

TEST(GridTest, SortsNumberedTextsByValueAndEmptyCellsLast) {
  Grid grid({true}, {{0, true}}, 10);
  for (const Cell& cell : {Cell("9"), Cell(), Cell("driver"), Cell("10")}) grid.Add({&cell, 1});
  grid.Settle();
  EXPECT_EQ(grid.Text(0, 0), "10");
  EXPECT_EQ(grid.Text(1, 0), "9");
  EXPECT_EQ(grid.Text(2, 0), "driver");
  EXPECT_EQ(grid.Text(3, 0), std::nullopt);
}

TEST(GridTest, KeepsWhatAStableSortPutsFirst) {
  for (const std::size_t limit : {0, 7, 1500, 9000}) {
    std::mt19937 random(limit);
    std::vector<std::pair<std::int64_t, std::string>> rows;
    Grid grid({false, true}, {{0, false}}, limit);
    for (int i = 0; i < 5000; ++i) {
      const auto& [number, text] = rows.emplace_back(random() % 100, std::to_string(i));
      grid.Add(std::array{Cell(number), Cell(text)});
    }
    grid.Settle();
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first; });
    ASSERT_EQ(grid.size(), std::min(limit, rows.size()));
    for (std::size_t i = 0; i < grid.size(); ++i) ASSERT_EQ(grid.Text(i, 1), rows[i].second);
  }
}

}  // namespace
}  // namespace afterglow
