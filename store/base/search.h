#pragma once

// What every search box does with what was typed into it. Any thread may call.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace afterglow {

// The same for texts that differ only in letter case, or in how their accents are encoded.
std::string Folded(std::string_view text);

// A search finds what holds each of its words, in any order and in any field.
class SearchWords {
 public:
  // More words than these are not looked for, as each costs a pass over the texts.
  static constexpr std::size_t kMost = 32;
  // Some of the words, with a bit for each.
  using Set = std::uint32_t;

  explicit SearchWords(std::string_view typed);

  const std::vector<std::string>& folded() const { return folded_; }
  bool empty() const { return folded_.empty(); }
  // The number that was typed, if that is all. The row with this id comes first.
  std::optional<std::int64_t> id() const { return id_; }

  Set FoundIn(std::string_view text) const;
  bool AreAll(Set found) const { return found == (std::uint64_t{1} << folded_.size()) - 1; }

 private:
  std::vector<std::string> folded_;
  std::optional<std::int64_t> id_;
};

}  // namespace afterglow
