#pragma once

// Random values of the model's structs, for properties that take a seed from RapidCheck.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>

#include "store/schema/field_map.h"

namespace afterglow {

class Arbitrary {
 public:
  explicit Arbitrary(std::uint64_t seed) : random_(seed) {}

  std::size_t Below(std::size_t limit) { return random_() % limit; }

  template <class T>
  T Make() {
    T value{};
    Fill(value);
    return value;
  }

  // Changes, drops or adds a few bytes.
  std::string Damage(std::string bytes) {
    for (std::size_t edits = 1 + Below(3); edits > 0; --edits) {
      bytes.replace(Below(bytes.size()), Below(4) == 0 ? 0 : 1, Below(4) == 0 ? 0 : 1,
                    static_cast<char>(random_()));
    }
    return bytes;
  }

 private:
  template <class T>
  void Fill(T& value) {
    if constexpr (Described<T>) {
      ForEachMember<T>([&](auto member) { Fill(value.*member.pointer); });
    } else if constexpr (kIsOptional<T>) {
      if (Below(3) != 0) value = Make<typename T::value_type>();
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(Below(kEnumNames<T>.size()));
    } else if constexpr (std::is_same_v<T, bool>) {
      value = Below(2) == 0;
    } else if constexpr (Scalar<T>) {
      // Every width of number is as likely as any other.
      value = static_cast<T>(static_cast<std::int64_t>(random_()) >> Below(64));
    } else {
      if constexpr (requires { value.resize(0); }) value.resize(Below(4));
      for (auto& item : value) Fill(item);
    }
  }

  std::mt19937_64 random_;
};

// Runs `property` with a hundred generators, seeded by RapidCheck.
inline void CheckWithSeeds(const std::function<void(Arbitrary&)>& property) {
  EXPECT_TRUE(rc::check([&](std::uint64_t seed) {
    Arbitrary arbitrary(seed);
    property(arbitrary);
  }));
}

}  // namespace afterglow
