#include "bus/decode/json_value.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <utility>

namespace afterglow {

// Flattened, or GCC leaves each step along the members as a call.
[[gnu::flatten]] JsonValue JsonValue::operator[](std::string_view key) const {
  JsonValue found(key);
  if (!*this) return found;
  const auto object = As<simdjson::dom::object>("an object");
  for (auto member = object.begin(), end = object.end(); member != end; ++member) {
    // The first byte settles most keys of the right length without a call.
    const std::string_view name = member.key();
    if (name.size() != key.size() || (!key.empty() && name[0] != key[0])) continue;
    if (name == key) found = JsonValue(member.value(), key);
  }
  return found;
}

JsonValue JsonValue::AtPath(std::string_view path) const {
  const std::size_t slash = path.find('/');
  const JsonValue member = (*this)[path.substr(0, slash)];
  return slash == std::string_view::npos ? member : member.AtPath(path.substr(slash + 1));
}

JsonValue JsonValue::Required() const {
  if (!*this) Fail("a value");
  return *this;
}

std::int64_t JsonValue::Int64() const {
  if (IsInteger()) return element_.get_int64().value_unsafe();
  const double number = Double();
  if (std::abs(number) >= 0x1p63) Fail("a 64-bit number");
  return static_cast<std::int64_t>(number);
}

std::int32_t JsonValue::Int32() const {
  const std::int64_t number = Int64();
  if (!std::in_range<std::int32_t>(number)) Fail("a 32-bit number");
  return static_cast<std::int32_t>(number);
}

double JsonValue::Double() const { return As<double>("a number"); }

std::string_view JsonValue::View() const {
  return present_ && element_.is_null() ? std::string_view() : As<std::string_view>("a string");
}

std::optional<std::string> JsonValue::Printed() const {
  if (!*this) return std::nullopt;
  if (IsString()) return String();
  if (!element_.is_array()) return simdjson::minify(element_);
  std::string text = "[";
  std::string_view separator;
  ForEach([&](const JsonValue& item) {
    text.append(std::exchange(separator, ", ")).append(item.Printed().value_or("null"));
  });
  return text + "]";
}

std::vector<JsonValue> JsonValue::Members() const {
  std::vector<JsonValue> members;
  if (!*this) return members;
  const auto object = As<simdjson::dom::object>("an object");
  members.reserve(object.size());
  boost::unordered_flat_map<std::string_view, std::size_t> positions(object.size());
  for (const auto [key, value] : object) {
    const auto [position, is_new] = positions.try_emplace(key, members.size());
    if (is_new) {
      members.emplace_back(value, key);
    } else {
      members[position->second] = JsonValue(value, key);
    }
  }
  return members;
}

Properties JsonValue::ToProperties() const {
  const std::vector<JsonValue> members = Members();
  Properties properties;
  properties.reserve(members.size());
  for (const JsonValue& member : members) {
    properties.push_back({std::string(member.key()), member.Printed().value_or("")});
  }
  return properties;
}

void JsonValue::Fail(std::string_view expected) const {
  const std::string field = "field \"" + std::string(key_) + "\"";
  throw DecodeError(*this ? field + " is not " + std::string(expected) : "no " + field);
}

}  // namespace afterglow
