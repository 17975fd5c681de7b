#include "tools/cli/spark_options.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <cstdlib>

#include "bus/log/s3/s3_settings.h"
#include "tools/config/flag_defaults.h"
#include "tools/config/java_pattern.h"

namespace afterglow {
namespace {

void ApplySparkSettings(Arguments& arguments, std::string_view history_options,
                        FlagDefaults (*defaults_of)(SparkConf&, const IsFlagGiven&)) {
  try {
    SparkConf conf = SparkConf::Load(arguments.Text("properties-file"), history_options);
    FlagDefaults defaults = defaults_of(conf, [&](std::string_view flag) {
      return arguments.Has(flag) || (flag == "logs" && !arguments.operands().empty());
    });
    for (auto& [flag, values] : defaults.values) arguments.SetDefault(flag, std::move(values));
    for (const std::string& warning : defaults.warnings) spdlog::warn("{}", warning);
    ConfigureS3(conf.HadoopKeys());
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

CommandOption PropertiesFileOption() {
  return {"properties-file", "FILE", "Take settings from a file such as spark-defaults.conf"};
}

CommandOption RedactionOption() {
  return {"redaction-regex", "PATTERN",
          "Hide settings whose key or value matches (default: Spark's)"};
}

std::vector<CommandOption> LogUrlOptions() {
  return {{"executor-log-url", "PATTERN", "Link to executors' logs here; {{NAME}} is an attribute"},
          {"keep-running-log-urls", "", "Do not apply that to incomplete applications"}};
}

void ApplyReadingSettings(Arguments& arguments) {
  if (arguments.Has("properties-file")) ApplySparkSettings(arguments, "", ReadingDefaults);
}

void ApplyServingSettings(Arguments& arguments) {
  const char* options = std::getenv("SPARK_HISTORY_OPTS");
  ApplySparkSettings(arguments, options == nullptr ? "" : options, ServingDefaults);
}

std::optional<Redactor> RedactorOf(const Arguments& arguments) {
  const std::optional<std::string> pattern = arguments.Text("redaction-regex");
  if (!pattern) return std::nullopt;
  const auto refusal = [](std::string_view why) {
    return UsageError(fmt::format(
        "spark.redaction.regex (--redaction-regex) must mean the same to Java and RE2: {}", why));
  };
  if (const auto construct = FindMisreadConstruct(*pattern)) {
    throw refusal(fmt::format("they differ on {}", *construct));
  }
  try {
    return Redactor(*pattern);
  } catch (const std::invalid_argument& error) {
    throw refusal(error.what());
  }
}

Presentation PresentationOf(const Arguments& arguments) {
  return {.redactor = RedactorOf(arguments),
          .executor_log_url = arguments.Text("executor-log-url"),
          .keep_running_log_urls = arguments.Has("keep-running-log-urls")};
}

}  // namespace afterglow
