#include "listeners/live/job_properties.h"

#include <algorithm>
#include <set>

namespace afterglow {

std::optional<std::string> JobDescriptionOf(const Properties& properties) {
  return std::optional<std::string>(FindProperty(properties, "spark.job.description"));
}

std::optional<std::string> JobGroupOf(const Properties& properties) {
  return std::optional<std::string>(FindProperty(properties, "spark.jobGroup.id"));
}

std::vector<std::string> JobTagsOf(const Properties& properties) {
  std::string_view rest = FindProperty(properties, "spark.job.tags").value_or("");
  std::set<std::string> tags;
  while (!rest.empty()) {
    const std::string_view tag = rest.substr(0, rest.find(','));
    if (!tag.empty()) tags.emplace(tag);
    rest.remove_prefix(std::min(tag.size() + 1, rest.size()));
  }
  return {tags.begin(), tags.end()};
}

std::string PoolOf(const Properties& properties) {
  return std::string(FindProperty(properties, "spark.scheduler.pool").value_or("default"));
}

std::optional<std::int64_t> SqlExecutionIdOf(const Properties& properties) {
  return FindIntProperty(properties, "spark.sql.execution.id");
}

}  // namespace afterglow
