#include "tools/cli/filters.h"

#include <fmt/format.h>

#include <cctype>

namespace afterglow {
namespace {

char LowerAscii(char c) { return static_cast<char>(std::tolower(static_cast<unsigned char>(c))); }

}  // namespace

std::string ChoiceList(std::span<const std::string_view> names) {
  std::string list = fmt::format("{}", fmt::join(names, ", "));
  std::ranges::transform(list, list.begin(), LowerAscii);
  return list;
}

std::vector<std::size_t> ChosenPositions(const Arguments& arguments, std::string_view option,
                                         std::span<const std::string_view> names) {
  std::vector<std::size_t> positions;
  for (const std::string& value : arguments.List(option)) {
    const auto found = std::ranges::find_if(
        names, [&](std::string_view name) { return EqualsIgnoringCase(name, value); });
    if (found == names.end()) {
      throw UsageError(fmt::format("--{} takes {}; not '{}'", option, ChoiceList(names), value));
    }
    positions.push_back(found - names.begin());
  }
  return positions;
}

bool Mentions(std::string_view text, const std::optional<std::string>& part) {
  if (!part || part->empty()) return true;
  const auto same = [](char a, char b) { return LowerAscii(a) == LowerAscii(b); };
  return std::search(text.begin(), text.end(), part->begin(), part->end(), same) != text.end();
}

}  // namespace afterglow
