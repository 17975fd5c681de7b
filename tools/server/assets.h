#pragma once

#include <span>
#include <string_view>

namespace afterglow {

// A file of the web pages, built into the program.
struct Asset {
  std::string_view name;
  std::string_view content_type;
  std::string_view bytes;
};

std::span<const Asset> Assets();

}  // namespace afterglow
