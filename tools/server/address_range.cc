#include "tools/server/address_range.h"

#include <arpa/inet.h>

#include "store/model/basics.h"

namespace afterglow {

std::optional<AddressRange> AddressRange::Parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const std::string address = text.substr(0, slash);
  const bool is_v4 = address.find(':') == std::string::npos;
  const std::int64_t width = is_v4 ? 32 : 128;
  const std::int64_t prefix =
      slash == std::string::npos ? width : ParseInt(text.substr(slash + 1)).value_or(-1);
  AddressRange range;
  if (prefix < 0 || prefix > width ||
      inet_pton(AF_INET6, (is_v4 ? "::ffff:" + address : address).c_str(), range.bytes_.data()) !=
          1 ||
      (is_v4 && address.find('.') == std::string::npos)) {
    return std::nullopt;
  }
  range.prefix_bits_ = 128 - width + prefix;
  return range;
}

bool AddressRange::Contains(const std::string& address) const {
  const std::optional<AddressRange> other = Parse(address);
  if (!other) return false;
  for (std::size_t bit = 0; bit < prefix_bits_; ++bit) {
    if (((bytes_[bit / 8] ^ other->bytes_[bit / 8]) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

}  // namespace afterglow
