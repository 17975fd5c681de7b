#include "store/kv/key.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <tuple>

namespace afterglow::kv {
namespace {

using KeyParts = std::tuple<std::string, std::int64_t, std::string>;

std::string KeyFrom(const KeyParts& parts) {
  std::string key;
  std::apply([&](const auto&... part) { (AppendKeyPart(key, part), ...); }, parts);
  return key;
}

// Short texts of the bytes that the encoding treats specially, so that ties and prefixes are
// common.
KeyParts ArbitraryParts() {
  const auto text =
      rc::gen::resize(2, rc::gen::container<std::string>(rc::gen::element('\0', '\x01', '\xff')));
  return {*text, *rc::gen::oneOf(rc::gen::arbitrary<std::int64_t>(), rc::gen::just(0L)), *text};
}

TEST(KeyTest, SortsAsItsPartsDoAndIsNoPrefixOfAnother) {
  EXPECT_TRUE(rc::check([] {
    const KeyParts a = ArbitraryParts();
    for (int i = 0; i < 20; ++i) {
      const KeyParts b = ArbitraryParts();
      RC_ASSERT((KeyFrom(a) < KeyFrom(b)) == (a < b));
      RC_ASSERT(KeyFrom(a).starts_with(KeyFrom(b)) == (a == b));
    }
  }));
}

TEST(KeyTest, HasThePublishedBytes) {
  using std::string_literals::operator""s;
  EXPECT_EQ(KeyFrom({"a\0"s, -2, ""}), "a\0\xff\0\x01\x7f\xff\xff\xff\xff\xff\xff\xfe\0\x01"s);
}

}  // namespace
}  // namespace afterglow::kv
