#include "tools/api/parameters.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <utility>

#include "store/model/format.h"
#include "tools/api/json_fields.h"
#include "tools/api/response.h"
#include "tools/api/target.h"

namespace afterglow {
namespace {

ApiError BadValue(int status, std::string_view name, std::string_view expected,
                  std::string_view value) {
  return {status, fmt::format(R"(Bad value for parameter "{}".  Expected {}, got "{}")", name,
                              expected, value)};
}

double ParseQuantile(std::string_view text) {
  const std::string_view digits = Trimmed(text);
  double quantile = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), quantile);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(quantile)) {
    throw BadValue(kHttpBadRequest, "quantiles", "a double", text);
  }
  return quantile;
}

void DecodeFully(std::string& text) {
  constexpr int kMostProxies = 8;
  for (int round = 0; round < kMostProxies; ++round) text = PercentDecode(text).value_or(text);
}

}  // namespace

std::optional<std::string_view> Parameters::Find(std::string_view name) const {
  const auto found = std::ranges::find(values_, name, &Property::key);
  if (found == values_.end()) return std::nullopt;
  return found->value;
}

std::vector<std::string_view> Parameters::All(std::string_view name) const {
  std::vector<std::string_view> found;
  for (const Property& parameter : values_) {
    if (parameter.key == name) found.push_back(parameter.value);
  }
  return found;
}

std::string_view Parameters::Text(std::string_view name) const {
  const std::optional<std::string_view> text = Find(name);
  if (!text) throw ApiError(kHttpBadRequest, fmt::format(R"(Missing parameter "{}")", name));
  return *text;
}

std::int64_t Parameters::Long(std::string_view name, std::optional<std::int64_t> fallback) const {
  if (fallback && Find(name).value_or("").empty()) return *fallback;
  const std::optional<std::int64_t> number = ParseInt(Text(name));
  if (!number) throw BadValue(kHttpNotFound, name, "an integer", Text(name));
  return *number;
}

std::int32_t Parameters::Int(std::string_view name, std::optional<std::int32_t> fallback) const {
  const std::int64_t number = Long(name, fallback);
  if (!std::in_range<std::int32_t>(number)) {
    throw BadValue(kHttpNotFound, name, "a 32-bit integer", Text(name));
  }
  return static_cast<std::int32_t>(number);
}

std::size_t Parameters::Size(std::string_view name, std::optional<std::int32_t> fallback) const {
  const std::int32_t number = Int(name, fallback);
  if (number < 0) throw BadValue(kHttpBadRequest, name, "0 or more", Text(name));
  return static_cast<std::size_t>(number);
}

bool Parameters::Flag(std::string_view name, bool fallback) const {
  const std::optional<std::string_view> text = Find(name);
  return text ? EqualsIgnoringCase(*text, "true") : fallback;
}

Millis Parameters::Date(std::string_view name, std::string_view fallback) const {
  const std::string_view text = Find(name).value_or(fallback);
  const std::optional<Millis> date = ParseDate(text);
  if (!date) throw ApiError(kHttpBadRequest, fmt::format("Couldn't parse date: {}", text));
  return *date;
}

std::vector<double> Parameters::Quantiles(std::string_view fallback) const {
  std::string_view rest = Find("quantiles").value_or(fallback);
  std::vector<double> quantiles;
  do {
    const std::string_view text = rest.substr(0, rest.find(','));
    quantiles.push_back(ParseQuantile(text));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
  } while (!rest.empty());
  std::ranges::sort(quantiles);
  return quantiles;
}

Parameters Parameters::FullyDecoded() const {
  Properties values = values_;
  for (Property& parameter : values) {
    DecodeFully(parameter.key);
    DecodeFully(parameter.value);
  }
  return Parameters(std::move(values));
}

void Parameters::Reject(std::string_view name, std::string_view value,
                        std::span<const std::string_view> choices) {
  std::string expected;
  for (const std::string_view choice : choices) {
    expected.append(expected.empty() ? "one of " : ", ").append(choice);
  }
  throw BadValue(kHttpNotFound, name, expected, value);
}

}  // namespace afterglow
