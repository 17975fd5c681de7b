#pragma once

// Text from a log, made safe to show.

#include <cstdint>
#include <string>
#include <string_view>

namespace afterglow {

// `text` as one line of valid UTF-8 that cannot steer a terminal. Control characters, direction
// overrides and stray bytes are spelt out, as in \n, \u202e and \xff.
std::string Printable(std::string_view text);

struct Character {
  std::int32_t code;  // Negative for a byte that is not UTF-8.
  std::string_view bytes;
};

// Removes the first character of `text`, which must not be empty.
Character TakeCharacter(std::string_view& text);

}  // namespace afterglow
