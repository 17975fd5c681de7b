#include "tools/cli/follow_options.h"

namespace afterglow {

std::vector<CommandOption> FollowingOptions() {
  return {{"live-update-period", "TIME",
           "How often a running job, stage or query is written (default: 100ms; -1 for only on "
           "completion)"},
          {"poll-interval", "TIME", "How often a running log is checked (default: 200ms)"},
          {"abandon-after", "TIME", "Stop following a log that is this long silent (default: 1h)"}};
}

FollowOptions FollowOptionsOf(const Arguments& arguments) {
  FollowOptions options;
  options.poll_interval = arguments.Duration("poll-interval").value_or(options.poll_interval);
  options.abandon_after = arguments.Duration("abandon-after").value_or(options.abandon_after);
  return options;
}

std::optional<Millis> LiveUpdatePeriodOf(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.Text("live-update-period");
  if (!text) return std::nullopt;
  if (text->starts_with('-') && ParseDuration(text->substr(1))) return kOnCompletionOnly;
  // As in Spark's setting, a bare number is milliseconds.
  std::string_view number = *text;
  if (number == "0s") return 0;
  if (number.ends_with("ms")) number.remove_suffix(2);
  if (const std::optional<Millis> millis = ParseInt(number)) return millis;
  return arguments.Duration("live-update-period");
}

}  // namespace afterglow
