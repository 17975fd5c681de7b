#include "store/base/format.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>

namespace afterglow {
namespace {

constexpr Millis kSecond = 1000;
constexpr Millis kMinute = 60 * kSecond;
constexpr Millis kHour = 60 * kMinute;
constexpr Millis kDay = 24 * kHour;

struct CivilTime {
  int year;
  unsigned month, day;
  Millis hour, minute, second, milli;
};

CivilTime ToCivilTime(Millis instant) {
  constexpr Millis kStartOfYear1 = -62'135'596'800'000;
  constexpr Millis kEndOfYear9999 = 253'402'300'799'999;
  const std::chrono::milliseconds time(std::clamp(instant, kStartOfYear1, kEndOfYear9999));
  const auto days = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{std::chrono::sys_days(days)};
  const Millis rest = (time - days).count();
  return {int{date.year()},       unsigned{date.month()},   unsigned{date.day()}, rest / kHour,
          rest % kHour / kMinute, rest % kMinute / kSecond, rest % kSecond};
}

// Whether `text` is `pattern` with a digit in place of each 0.
bool HasShape(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern, [](char c, char wanted) {
    return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
  });
}

int DigitsAt(std::string_view text, std::size_t start, std::size_t count) {
  return static_cast<int>(ParseInt(text.substr(start, count)).value_or(0));
}

std::optional<Millis> ParseZoneOffset(std::string_view zone) {
  if (zone == "GMT" || zone == "UTC" || zone == "Z") return 0;
  if (zone.starts_with("GMT")) zone.remove_prefix(3);
  // A plus sign that was not escaped in a URL arrives as a space.
  if (zone.find_first_of("+- ") != 0) return std::nullopt;
  const std::string_view time = zone.substr(1);
  if (!HasShape(time, "0000") && !HasShape(time, "00:00")) return std::nullopt;
  const Millis offset = DigitsAt(time, 0, 2) * kHour + DigitsAt(time, time.size() - 2, 2) * kMinute;
  return zone[0] == '-' ? -offset : offset;
}

// Reads "T03:04:05.678GMT" as the time since midnight GMT.
std::optional<Millis> ParseTimeOfDay(std::string_view text) {
  constexpr std::string_view kShape = "T00:00:00.000";
  if (!HasShape(text.substr(0, kShape.size()), kShape)) return std::nullopt;
  const std::optional<Millis> offset = ParseZoneOffset(text.substr(kShape.size()));
  const Millis minute = DigitsAt(text, 4, 2);
  const Millis second = DigitsAt(text, 7, 2);
  const Millis time =
      DigitsAt(text, 1, 2) * kHour + minute * kMinute + second * kSecond + DigitsAt(text, 10, 3);
  if (!offset || minute > 59 || second > 59 || time >= kDay) return std::nullopt;
  return time - *offset;
}

std::string ShortestDigits(double value, std::chars_format format) {
  std::array<char, 64> text;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format).ptr};
}

// Java rounds a double's shortest decimal form half up, where printf rounds its bits to even.
// There are at most two `decimals`.
std::string RoundHalfUp(double value, int decimals, std::string_view unit) {
  std::array<char, 64> digits;
  digits.fill('0');
  char* const end =
      std::to_chars(digits.begin(), digits.end() - 8, std::abs(value), std::chars_format::fixed)
          .ptr;
  const char* const point = std::find(digits.begin(), end, '.');
  std::uint64_t whole = 0;
  std::from_chars(digits.data(), point, whole);
  int fraction = 0;
  int one = 1;
  for (int i = 1; i <= decimals; ++i, one *= 10) fraction = 10 * fraction + point[i] - '0';
  if (point[decimals + 1] >= '5' && ++fraction == one) {
    fraction = 0;
    ++whole;
  }
  const std::string_view sign = value < 0 ? "-" : "";
  if (decimals == 0) return fmt::format("{}{} {}", sign, whole, unit);
  const std::string_view zero = decimals == 2 && fraction < 10 ? "0" : "";
  return fmt::format(FMT_COMPILE("{}{}.{}{} {}"), sign, whole, zero, fraction, unit);
}

std::optional<std::int64_t> MillisInUnit(std::string_view unit) {
  // In lower case only: whoever writes 6M may well mean months.
  constexpr std::pair<std::string_view, Millis> kUnits[] = {
      {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"min", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}};
  for (const auto& [name, millis] : kUnits) {
    if (unit == name) return millis;
  }
  return std::nullopt;
}

}  // namespace

std::string FormatDate(Millis instant) {
  const CivilTime t = ToCivilTime(instant);
  // By hand, as a list of stages has thousands, and padding is slow in the library.
  std::string text = "0000-00-00T00:00:00.000GMT";
  const auto put = [&](std::size_t end, std::int64_t number) {
    for (; number > 0; number /= 10) text[--end] = static_cast<char>('0' + number % 10);
  };
  put(4, t.year);
  put(7, t.month);
  put(10, t.day);
  put(13, t.hour);
  put(16, t.minute);
  put(19, t.second);
  put(23, t.milli);
  return text;
}

std::string FormatUiDate(Millis instant) {
  const CivilTime t = ToCivilTime(instant);
  return fmt::format("{:04}/{:02}/{:02} {:02}:{:02}:{:02}", t.year, t.month, t.day, t.hour,
                     t.minute, t.second);
}

std::optional<Millis> ParseDate(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00";
  if (!HasShape(text.substr(0, kShape.size()), kShape)) return std::nullopt;
  const auto date =
      std::chrono::year(DigitsAt(text, 0, 4)) / DigitsAt(text, 5, 2) / DigitsAt(text, 8, 2);
  const std::string_view rest = text.substr(kShape.size());
  const std::optional<Millis> time = rest.empty() ? 0 : ParseTimeOfDay(rest);
  if (!date.ok() || !time) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay + *time;
}

std::optional<std::int64_t> ParseQuantity(
    std::string_view text, std::optional<std::int64_t> (*value_of_unit)(std::string_view)) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<std::int64_t> number = ParseInt(text.substr(0, digits));
  const std::optional<std::int64_t> unit = value_of_unit(text.substr(digits));
  if (!number || !unit || *number == 0 ||
      *number > std::numeric_limits<std::int64_t>::max() / *unit) {
    return std::nullopt;
  }
  return *number * *unit;
}

std::optional<Millis> ParseDuration(std::string_view text) {
  // Clocks count nanoseconds in 64 bits, which a deadline further off could overflow.
  constexpr Millis kCentury = 36'500 * Millis{86'400'000};
  if (const auto millis = ParseQuantity(text, MillisInUnit)) return std::min(*millis, kCentury);
  return std::nullopt;
}

std::optional<Millis> ParseInstant(std::string_view text, Millis now) {
  const std::optional<Millis> ago = ParseDuration(text);
  return ago ? now - *ago : ParseDate(text);
}

std::optional<double> ParseAmount(std::string_view text) {
  double amount = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  const bool is_all = error == std::errc() && end == text.data() + text.size();
  return is_all && std::isfinite(amount) && amount >= 0 ? std::optional(amount) : std::nullopt;
}

std::string FormatCount(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string FormatBytes(std::int64_t bytes) {
  constexpr auto kUnits =
      std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
  if (bytes >= 0 && bytes < 2048) return std::to_string(bytes) + ".0 B";
  int unit = 0;
  for (std::int64_t rest = bytes; rest >= 2048; rest /= 1024) ++unit;
  return RoundHalfUp(std::ldexp(static_cast<double>(bytes), -10 * unit), 1, kUnits.at(unit));
}

std::string FormatDuration(Millis duration) {
  // Spark divides in 32 bits, which decides the halves: 1150 ms is 1.1 s, but 1350 ms is 1.4 s.
  const auto in = [&](Millis unit) {
    return static_cast<float>(duration) / static_cast<float>(unit);
  };
  if (duration < kSecond) return std::to_string(duration) + " ms";
  if (duration < kMinute) return RoundHalfUp(in(kSecond), 1, "s");
  if (duration < kHour) return RoundHalfUp(in(kMinute), 1, "m");
  return RoundHalfUp(in(kHour), 2, "h");
}

std::string FormatUiDuration(Millis duration) {
  const double seconds = static_cast<double>(duration) / kSecond;
  if (duration < 100) return std::to_string(duration) + " ms";
  if (duration < kMinute) return RoundHalfUp(seconds, duration < kSecond ? 1 : 0, "s");
  if (duration < kHour) return RoundHalfUp(seconds / 60, duration < 10 * kMinute ? 1 : 0, "min");
  return RoundHalfUp(seconds / 60 / 60, 1, "h");
}

std::string FormatJavaDouble(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const auto with_fraction = [](std::string digits) {
    if (digits.find('.') == std::string::npos) digits += ".0";
    return digits;
  };
  if (value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7)) {
    return with_fraction(ShortestDigits(value, std::chars_format::fixed));
  }
  const std::string text = ShortestDigits(value, std::chars_format::scientific);
  const std::size_t e = text.find('e');
  return with_fraction(text.substr(0, e)) + "E" + std::to_string(std::stoi(text.substr(e + 1)));
}

}  // namespace afterglow
