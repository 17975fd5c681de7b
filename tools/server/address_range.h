#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

namespace afterglow {

// One IP address, or a network such as 10.0.0.0/8 or fd00::/8.
class AddressRange {
 public:
  static std::optional<AddressRange> Parse(const std::string& text);

  // An IPv4 address counts in either of its forms, as a dual-stack socket reports the mapped one.
  bool Contains(const std::string& address) const;

 private:
  std::array<unsigned char, 16> bytes_ = {};
  std::size_t prefix_bits_ = 0;
};

}  // namespace afterglow
