#pragma once

// What counts as a line. Private to bus/log.

#include <cstring>
#include <span>
#include <string_view>

namespace afterglow {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Turns each '\r' that ends a line by itself into '\n'. One at the very end stays, since a '\n'
// may yet follow.
inline void ReplaceLoneCarriageReturns(std::span<char> text) {
  const std::string_view view(text.data(), text.size());
  for (std::size_t i = view.find('\r'); i != std::string_view::npos && i + 1 < view.size();
       i = view.find('\r', i + 1)) {
    if (text[i + 1] != '\n') text[i] = '\n';
  }
}

// The length of `text` up to and with its last '\n'. Unlike rfind, it is fast on long lines.
inline std::size_t WholeLinesSize(std::string_view text) {
  const auto* last = static_cast<const char*>(memrchr(text.data(), '\n', text.size()));
  return last != nullptr ? last - text.data() + 1 : 0;
}

}  // namespace afterglow
