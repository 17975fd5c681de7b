#include "tools/config/properties_file.h"

#include <gmock/gmock.h>

namespace afterglow {
namespace {

void ExpectSyntaxError(std::string_view text, const std::string& message) {
  EXPECT_THAT([&] { ParseProperties(text); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(message)));
}

TEST(PropertiesFile, TakesEverySeparatorAndTrimsValues) {
  EXPECT_EQ(ParseProperties("a 1\nb\t\t2  \n  c=3\nd : 4\ne = = 5\nf\ng x y # z"),
            (Properties{{"a", "1"},
                        {"b", "2"},
                        {"c", "3"},
                        {"d", "4"},
                        {"e", "= 5"},
                        {"f", ""},
                        {"g", "x y # z"}}));
}

TEST(PropertiesFile, SkipsCommentsAndLetsTheLastWin) {
  EXPECT_EQ(ParseProperties("# a 0 \\\na 1\n\n  ! b 2\na 3\n"), (Properties{{"a", "3"}}));
}

TEST(PropertiesFile, JoinsContinuedLines) {
  EXPECT_EQ(ParseProperties("a 1,\\\r\n   #2\nb c:\\\\\nc 3\\\n\nd 4\\"),
            (Properties{{"a", "1,#2"}, {"b", "c:\\"}, {"c", "3"}, {"d", "4"}}));
}

TEST(PropertiesFile, DecodesEscapes) {
  EXPECT_EQ(ParseProperties(R"(a\ b\=c=s3a\://x\ty\u00e9\uD83D\uDE00\d\n)"),
            (Properties{{"a b=c", "s3a://x\tyé😀d\n"}}));
}

TEST(PropertiesFile, ReadsWhatWindowsAndOldMacsSave) {
  const Properties expected = {{"spark.a", "1"}, {"spark.b", "2"}};
  EXPECT_EQ(ParseProperties("\uFEFFspark.a 1\r\nspark.b 2"), expected);
  EXPECT_EQ(ParseProperties("spark.a 1\rspark.b 2\r"), expected);
}

TEST(PropertiesFile, NamesTheLineAndTheCause) {
  ExpectSyntaxError(std::string_view("\xFF\xFE#\0\n\0", 6), "line 1: this is UTF-16");
  ExpectSyntaxError("a 1\r\nb C:\\users", "line 2: \\u needs four");
  ExpectSyntaxError("a \\u12", "line 1: \\u needs four");
  ExpectSyntaxError("a \\uD83D", "surrogate");
  ExpectSyntaxError("\n\nspark.a\u00A0true", "line 3: the key holds a no-break");
}

TEST(JavaOptions, KeepsOnlyDefinitions) {
  EXPECT_EQ(ParseJavaOptions(" -Xmx4g -Da=1\n\t-Db=x=y -Dc -Da=2"),
            (Properties{{"a", "2"}, {"b", "x=y"}, {"c", ""}}));
}

TEST(JavaOptions, HonoursQuotes) {
  EXPECT_EQ(ParseJavaOptions(R"(-Da="x \"y\" \d" '-Db=\ "' -Dc=p\ q)"),
            (Properties{{"a", R"(x "y" \d)"}, {"b", R"(\ ")"}, {"c", "p q"}}));
  EXPECT_THROW(ParseJavaOptions("-Da='x"), std::runtime_error);
}

}  // namespace
}  // namespace afterglow
