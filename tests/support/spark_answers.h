#pragma once

// The answers recorded from Spark's History Server, and how ours are held against them.

#include <fcntl.h>
#include <simdjson.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "tests/support/process.h"

namespace afterglow {

// A JSON object: each route below /api/v1/, with the pair of its status and its body.
inline std::string SparkAnswers(const std::string& suite) {
  const Finished xz =
      RunShell("xz -dc " + ShellWord(TestData(suite + "/answers.json.xz").string()));
  if (xz.status != 0) throw std::runtime_error(xz.err);
  return xz.out;
}

// Copies the suite's logs, giving them the modification time that Spark saw.
inline void CopyLogsAsSparkSawThem(const std::string& suite, const std::filesystem::path& to) {
  constexpr timespec kTimes[] = {{1'750'000'000, 0}, {1'750'000'000, 0}};
  std::filesystem::copy(TestData(suite + "/logs"), to, std::filesystem::copy_options::recursive);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(to)) {
    if (utimensat(AT_FDCWD, entry.path().c_str(), kTimes, 0) != 0) {
      throw std::runtime_error("cannot set the time of " + entry.path().string());
    }
  }
}

// Values must be equal and integers stay integers. Spark's "<any>" stands for a value that came
// from its clock, and arrays that it emits in hash-table order may be in any order.
class JsonDifferences {
 public:
  using Json = simdjson::dom::element;

  JsonDifferences(Json spark, Json ours) { Compare(spark, ours, ""); }

  // One line for each difference.
  const std::vector<std::string>& lines() const { return lines_; }

 private:
  static std::map<std::string_view, Json> FieldsOf(Json value) {
    std::map<std::string_view, Json> fields;
    const simdjson::dom::object object = value.get_object().value();
    for (const auto field : object) fields[field.key] = field.value;
    return fields;
  }

  static std::string SortKeyOf(Json value) {
    if (!value.is_object()) return simdjson::minify(value);
    std::string key;
    for (const auto& [name, field] : FieldsOf(value)) key.append(name).append(SortKeyOf(field));
    return key;
  }

  static std::vector<Json> ItemsOf(Json value, std::string_view path) {
    std::vector<Json> items;
    const simdjson::dom::array array = value.get_array().value();
    for (const Json item : array) items.push_back(item);
    const bool unordered = path.ends_with("JobIds") || path.ends_with(".dataDistribution") ||
                           path.ends_with(".partitions[].executors") ||
                           path == ".accumulatorUpdates" || path == "[].accumulatorUpdates";
    if (unordered) std::ranges::sort(items, {}, SortKeyOf);
    return items;
  }

  static bool SameScalar(Json spark, Json ours) {
    if (spark.type() == simdjson::dom::element_type::DOUBLE && ours.is_number()) {
      return spark.get_double().value() == ours.get_double().value();
    }
    return spark.type() == ours.type() && simdjson::minify(spark) == simdjson::minify(ours);
  }

  void Compare(Json spark, Json ours, const std::string& path) {
    constexpr std::size_t kQuoted = 120;
    if (spark.is_string() && spark.get_string().value() == "<any>") return;
    if (spark.is_object() && ours.is_object()) return CompareObjects(spark, ours, path);
    if (spark.is_array() && ours.is_array()) return CompareArrays(spark, ours, path);
    if (SameScalar(spark, ours)) return;
    lines_.push_back(path + ": Spark has " + simdjson::minify(spark).substr(0, kQuoted) +
                     ", we have " + simdjson::minify(ours).substr(0, kQuoted));
  }

  void CompareObjects(Json spark, Json ours, const std::string& path) {
    std::map<std::string_view, Json> our_fields = FieldsOf(ours);
    for (const auto& [name, value] : FieldsOf(spark)) {
      const std::string field_path = std::string(path).append(".").append(name);
      if (const auto field = our_fields.extract(name)) {
        Compare(value, field.mapped(), field_path);
      } else {
        lines_.push_back(field_path + ": missing");
      }
    }
    for (const auto& field : our_fields) {
      lines_.push_back(path + "." + std::string(field.first) + ": Spark has no such field");
    }
  }

  void CompareArrays(Json spark, Json ours, const std::string& path) {
    const std::vector<Json> expected = ItemsOf(spark, path);
    const std::vector<Json> actual = ItemsOf(ours, path);
    if (expected.size() != actual.size()) {
      lines_.push_back(path + ": Spark has " + std::to_string(expected.size()) +
                       " items, we have " + std::to_string(actual.size()));
      return;
    }
    for (std::size_t i = 0; i < expected.size(); ++i) Compare(expected[i], actual[i], path + "[]");
  }

  std::vector<std::string> lines_;
};

}  // namespace afterglow
