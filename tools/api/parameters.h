#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "store/model/basics.h"
#include "store/model/enums.h"

namespace afterglow {

// The named values of a request, from its path and its query string. Where one is expected and
// several are given, the first counts. A value that makes no sense throws ApiError, with the
// status that Spark gives: 400 for a date, otherwise 404.
class Parameters {
 public:
  explicit Parameters(Properties values) : values_(std::move(values)) {}

  // The texts live as long as this object.
  std::optional<std::string_view> Find(std::string_view name) const;
  std::vector<std::string_view> All(std::string_view name) const;
  // Throws a 400 if it is missing.
  std::string_view Text(std::string_view name) const;

  // Without a fallback, a missing number is a 400. Int() takes what fits in 32 bits.
  std::int64_t Long(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
  std::int32_t Int(std::string_view name, std::optional<std::int32_t> fallback = {}) const;
  // An offset or a length. A negative one is a 400.
  std::size_t Size(std::string_view name, std::optional<std::int32_t> fallback = {}) const;
  // As in Java, anything but "true" is false.
  bool Flag(std::string_view name, bool fallback) const;
  Millis Date(std::string_view name, std::string_view fallback) const;
  // The comma-separated `quantiles`, ascending. One that is no number is a 400.
  std::vector<double> Quantiles(std::string_view fallback) const;

  template <class Enum>
  std::vector<Enum> Enums(std::string_view name) const {
    std::vector<Enum> result;
    for (const std::string_view text : All(name)) {
      const std::optional<Enum> value = ParseEnum<Enum>(text);
      if (!value) Reject(name, text, kEnumNames<Enum>);
      result.push_back(*value);
    }
    return result;
  }

  // With names and values percent-decoded again, as often as proxies may have encoded them.
  Parameters FullyDecoded() const;

  // Throws the 404 for a value that is none of `choices`.
  [[noreturn]] static void Reject(std::string_view name, std::string_view value,
                                  std::span<const std::string_view> choices);

 private:
  Properties values_;
};

// Whether a value passes a filter, which lets all pass when it is empty.
template <class Enum>
bool Passes(Enum value, const std::vector<Enum>& filter) {
  return filter.empty() || std::ranges::find(filter, value) != filter.end();
}

}  // namespace afterglow
