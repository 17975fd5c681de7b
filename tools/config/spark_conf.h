#pragma once

#include <filesystem>
#include <set>
#include <stdexcept>

#include "store/model/basics.h"

namespace afterglow {

// A setting that cannot be honoured. The message begins with its key.
class SettingError : public std::runtime_error {
 public:
  SettingError(std::string_view key, std::string_view problem)
      : std::runtime_error(std::string(key) + ": " + std::string(problem)) {}
};

// Spark's settings, with values read as Spark reads them. It remembers which keys were asked for.
// An empty value counts as absent. Every call throws SettingError for a value that does not fit.
class SparkConf {
 public:
  // Of a repeated key, the last counts.
  explicit SparkConf(Properties properties) : properties_(std::move(properties)) {}

  // From a properties file and the text of SPARK_HISTORY_OPTS, which wins.
  // Throws std::runtime_error, naming the source that cannot be read.
  static SparkConf Load(const std::optional<std::filesystem::path>& file,
                        std::string_view history_options);

  // With ${env:NAME}, ${system:key} and ${key} replaced.
  std::optional<std::string> Text(std::string_view key);
  std::optional<bool> Boolean(std::string_view key);
  std::optional<std::int64_t> Number(std::string_view key, std::int64_t min, std::int64_t max);
  // Both are positive. A bare number counts bytes, or seconds.
  std::optional<std::int64_t> Size(std::string_view key);
  std::optional<Millis> Time(std::string_view key);

  // The spark.hadoop.* settings without that prefix, with Hadoop's ${env.NAME} replaced.
  Properties HadoopKeys() const;

  // Counts a key as asked for, without reading its value.
  void PassOver(std::string_view key) { asked_.emplace(key); }
  // Sorted.
  std::vector<std::string> KeysNotAskedFor(std::string_view prefix) const;

 private:
  std::string Expanded(std::string_view key, std::string_view text, int& references_left) const;

  Properties properties_;
  std::set<std::string> asked_;
};

}  // namespace afterglow
