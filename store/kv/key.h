#pragma once

// Builds keys whose bytes sort as their parts do, and in which no part is a prefix of another.

#include <cstdint>
#include <string>
#include <string_view>

namespace afterglow::kv {

// Eight bytes, big-endian, with the sign bit flipped.
void AppendKeyPart(std::string& key, std::int64_t number);

// The bytes, with 00 written as 00 FF, and then 00 01.
void AppendKeyPart(std::string& key, std::string_view text);

}  // namespace afterglow::kv
