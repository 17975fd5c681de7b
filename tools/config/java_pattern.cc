#include "tools/config/java_pattern.h"

#include <algorithm>

namespace afterglow {

std::optional<std::string_view> FindMisreadConstruct(std::string_view pattern) {
  bool in_class = false;
  while (!pattern.empty()) {
    std::size_t length = 1;
    if (pattern.starts_with("\\Q")) {
      length = std::min(pattern.find("\\E"), pattern.size());
    } else if (pattern.front() == '\\' && pattern.size() > 1) {
      if (pattern[1] == 'v') return "\\v";
      if (pattern[1] >= '0' && pattern[1] <= '9') return "a back-reference or octal escape";
      length = 2;
    } else if (in_class) {
      if (pattern.front() == '[' || pattern.starts_with("&&")) return "a class within a class";
      in_class = pattern.front() != ']';
    } else if (pattern.front() == '[') {
      in_class = true;
      if (pattern.starts_with("[^")) ++length;
      if (pattern.substr(length).starts_with(']')) ++length;  // Here it stands for itself.
    } else if (pattern.starts_with("(?")) {
      const std::string_view flags = pattern.substr(0, pattern.find_first_not_of("imsU-", 2));
      if (flags.find('U') != std::string_view::npos) return "the flag U";
    }
    pattern.remove_prefix(length);
  }
  return std::nullopt;
}

}  // namespace afterglow
