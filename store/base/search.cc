#include "store/base/search.h"

#include <utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

#include "store/base/text.h"
#include "store/base/values.h"

namespace afterglow {

std::string Folded(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return LowerCase(text);
  const std::string valid = utf8::replace_invalid(std::string(text));
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(valid.data()), std::ssize(valid), &folded,
      static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_COMPAT));
  const std::unique_ptr<void, decltype(&std::free)> owner(folded, &std::free);
  if (size < 0) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(folded), static_cast<std::size_t>(size)};
}

SearchWords::SearchWords(std::string_view typed) {
  const std::string folded = Folded(typed);
  for (std::string_view rest = Trimmed(folded); !rest.empty() && folded_.size() < kMost;) {
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n"));
    folded_.emplace_back(word);
    rest = Trimmed(rest.substr(word.size()));
  }
  if (folded_.size() == 1) id_ = ParseInt(folded_.front());
}

SearchWords::Set SearchWords::FoundIn(std::string_view text) const {
  if (empty()) return 0;
  const std::string folded = Folded(text);
  Set found = 0;
  for (std::size_t i = 0; i < folded_.size(); ++i)
    found |= folded.find(folded_[i]) != std::string::npos ? Set{1} << i : 0;
  return found;
}

}  // namespace afterglow
