#pragma once

// Options that pick a table's rows. One that is not given lets every row pass.

#include <algorithm>
#include <span>
#include <vector>

#include "store/model/enums.h"
#include "tools/api/parameters.h"
#include "tools/cli/arguments.h"

namespace afterglow {

// The names in lower case, with commas between them.
std::string ChoiceList(std::span<const std::string_view> names);

template <class Enum>
CommandOption EnumOption(std::string name) {
  return {std::move(name), "NAME,...", "Only these of: " + ChoiceList(kEnumNames<Enum>)};
}

// The positions among `names` of the option's values. Throws UsageError if one is not there.
std::vector<std::size_t> ChosenPositions(const Arguments& arguments, std::string_view option,
                                         std::span<const std::string_view> names);

template <class Enum>
std::vector<Enum> ChosenEnums(const Arguments& arguments, std::string_view option) {
  std::vector<Enum> chosen;
  for (const std::size_t position : ChosenPositions(arguments, option, kEnumNames<Enum>)) {
    chosen.push_back(static_cast<Enum>(position));
  }
  return chosen;
}

// Whether `text` holds `part`, whatever the case of their ASCII letters.
bool Mentions(std::string_view text, const std::optional<std::string>& part);

}  // namespace afterglow
