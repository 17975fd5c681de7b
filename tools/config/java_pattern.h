#pragma once

#include <optional>
#include <string_view>

namespace afterglow {

// Names a construct in this regular expression of Java's that RE2 would accept with another
// meaning. What RE2 rejects, such as look-ahead, is left for it to report.
std::optional<std::string_view> FindMisreadConstruct(std::string_view pattern);

}  // namespace afterglow
