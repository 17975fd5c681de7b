#include "bus/log/names.h"

#include <algorithm>
#include <charconv>
#include <limits>

namespace afterglow {
namespace {

constexpr std::string_view kInProgressSuffix = ".inprogress";

bool SkipPrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<std::uint64_t> WholeNumber(std::string_view digits) {
  std::uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

}  // namespace

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    const bool escape = text[i] == '%' && i + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return decoded;
}

std::string_view WithoutOuterSpace(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view FolderName(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

bool IsHidden(std::string_view relative_path) {
  while (true) {
    const std::string_view name = relative_path.substr(0, relative_path.find('/'));
    if (name == "__MACOSX" || (name.starts_with('.') && name != "." && name != "..")) return true;
    if (name.size() == relative_path.size()) return false;
    relative_path.remove_prefix(name.size() + 1);
  }
}

bool IsNamedInProgress(std::string_view path) {
  return LowerCase(BaseName(path)).find(kInProgressSuffix) != std::string::npos;
}

std::string_view WithoutInProgress(std::string_view path) {
  if (LowerCase(path).ends_with(kInProgressSuffix)) path.remove_suffix(kInProgressSuffix.size());
  return path;
}

std::optional<PartName> ParsePartName(std::string_view path) {
  using enum PartName::Role;
  const std::string name = LowerCase(BaseName(path));
  // Spark replaces the dots in an application's id, so the first one starts the extensions.
  std::string_view stem = std::string_view(name).substr(0, name.find('.'));
  const std::string_view extensions = std::string_view(name).substr(stem.size());

  if (SkipPrefix(stem, "appstatus_") && !stem.empty()) return PartName{kMarker, std::string(stem)};
  if (SkipPrefix(stem, "events_")) {
    const std::size_t split = stem.find('_');
    const auto number = WholeNumber(stem.substr(0, split));
    if (!number || split == std::string_view::npos || split + 1 == stem.size()) return std::nullopt;
    const bool compact = extensions.find(".compact") != std::string_view::npos;
    // Compaction writes its output under this name first.
    if (compact && extensions.ends_with(kInProgressSuffix)) return std::nullopt;
    return PartName{compact ? kCompact : kNumbered, std::string(stem.substr(split + 1)), *number};
  }

  if (!extensions.empty() && extensions != ".gz") return std::nullopt;
  if (stem == "eventlog") return PartName{kCurrent, "", std::numeric_limits<std::uint64_t>::max()};
  if (SkipPrefix(stem, "eventlog-") && stem.find("--") == std::string_view("YYYY-MM-DD").size()) {
    std::string digits(stem);
    std::erase(digits, '-');
    if (const auto date = WholeNumber(digits)) return PartName{kDated, "", *date};
  }
  return std::nullopt;
}

}  // namespace afterglow
