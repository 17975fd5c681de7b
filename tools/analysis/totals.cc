#include "tools/analysis/totals.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <set>

#include "store/base/format.h"
#include "store/base/text.h"
#include "store/model/error_text.h"
#include "store/model/plan_text.h"
#include "store/model/secrets.h"
#include "store/model/spark_settings.h"
#include "store/status/task_query.h"
#include "tools/analysis/rule.h"

namespace afterglow {
namespace {

// So that one run cannot swell the catalogue.
constexpr std::size_t kMostDatasets = 1000;
constexpr std::size_t kMostTags = 50;
constexpr std::size_t kMostStoredFindings = 100;
constexpr std::size_t kLongestTotalText = 400;

std::optional<std::string_view> FirstSetting(const Run& run,
                                             std::initializer_list<std::string> keys) {
  for (const std::string& key : keys) {
    if (const auto value = FindProperty(run.environment().spark, key)) return value;
  }
  return std::nullopt;
}

std::string TagsOf(const Run& run) {
  Properties tags = TagsIn(FirstSetting(run, {"spark.yarn.tags"}).value_or(""));
  for (const Property& setting : run.environment().spark) {
    for (const std::string_view prefix :
         {"spark.kubernetes.driver.label.", "spark.kubernetes.executor.label."}) {
      if (setting.key.starts_with(prefix))
        tags.push_back({setting.key.substr(prefix.size()), setting.value});
    }
  }
  static const RE2 pair(R"re("key"\s*:\s*"([^"]*)"\s*,\s*"value"\s*:\s*"([^"]*)")re");
  const std::string_view list =
      FirstSetting(run, {"spark.databricks.clusterUsageTags.clusterAllTags"}).value_or("");
  re2::StringPiece rest(list.data(), list.size());
  for (Property tag; RE2::FindAndConsume(&rest, pair, &tag.key, &tag.value);) tags.push_back(tag);

  std::set<std::string> lines;
  for (const auto& [name, value] : tags) {
    if (lines.size() < kMostTags)
      lines.insert(Shortened(Printable(value.empty() ? name : fmt::format("{}={}", name, value)),
                             kLongestTotalText));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::optional<std::string> QueueOf(const Run& run) {
  const auto queue = FirstSetting(run, {"spark.yarn.queue", "spark.kubernetes.namespace"});
  if (queue) return Shortened(*queue, kLongestTotalText);
  const bool is_on_yarn = FirstSetting(run, {"spark.master"}).value_or("").starts_with("yarn");
  return is_on_yarn ? std::optional<std::string>("default") : std::nullopt;
}

// From each task's launch to its end.
double TimeInTasks(const Run& run, const RunStage& stage) {
  double sum = 0;
  std::int64_t count = 0;
  ForEachTaskBlock(run.reader(), stage.key, [&](std::string_view bytes) {
    const TaskBlock block(bytes);
    const std::vector<Millis> launches = block.Column(TaskColumn::kLaunchTime);
    const std::vector<Millis> ends = block.Column(TaskColumn::kFinishTime);
    for (std::size_t i = 0; i < ends.size(); ++i) {
      sum += static_cast<double>(Interval{launches[i], ends[i] > 0 ? ends[i] : stage.time.end}
                                     .Within(run.time())
                                     .length());
    }
    count += std::ssize(ends);
  });
  return count < stage.tasks.completed ? std::max(sum, stage.TaskMillis()) : sum;
}

void AddHeld(const Run& run, RunTotals& totals) {
  double core_hours = 0, gb_hours = 0, peak = 0;
  for (const ExecutorData& executor : run.executors()) {
    if (!RunsTasks(executor)) continue;
    const double hours = static_cast<double>(LifeOf(run, executor).length()) / kHour;
    core_hours += hours * executor.cores;
    gb_hours += hours * MemoryOf(run, executor).Total() / kGiB;
    peak = std::max(peak, PeakOf(executor, ExecutorSlot("JVMHeapMemory")));
  }
  totals.core_hours = core_hours;
  totals.memory_gb_hours = gb_hours;
  if (peak > 0) totals.peak_heap_bytes = static_cast<std::int64_t>(std::min(peak, 0x1p62));
}

void AddUsed(const Run& run, RunTotals& totals) {
  TaskMetrics metrics = {};
  double busy = 0;
  for (const RunStage& stage : run.stages()) {
    AddTo(metrics, stage.metrics);
    double cores_per_task = static_cast<double>(
        FindIntProperty(run.environment().spark, "spark.task.cpus").value_or(1));
    for (const TaskResourceRequest& request : run.reader()
                                                  .Find<ResourceProfile>(stage.resource_profile_id)
                                                  .value_or(ResourceProfile())
                                                  .task_resources) {
      if (request.name == "cpus" && stage.resource_profile_id != 0) cores_per_task = request.amount;
    }
    busy += TimeInTasks(run, stage) * std::clamp(cores_per_task, 1.0, 1e6);
  }
  totals.busy_core_hours = busy / kHour;
  totals.input_bytes = metrics[TaskSlot("inputBytes")];
  totals.output_bytes = metrics[TaskSlot("outputBytes")];
  totals.shuffle_read_bytes = ShuffleReadBytes(metrics);
  totals.shuffle_write_bytes = metrics[TaskSlot("shuffleWriteBytes")];
  totals.disk_bytes_spilled = metrics[TaskSlot("diskBytesSpilled")];
}

void AddFindings(const Run& run, FleetRun& into) {
  std::set<std::string_view> rules;
  double wasted_core_hours = 0, wasted_gb_hours = 0;
  for (const Finding& finding : Diagnose(run).findings) {
    rules.insert(finding.rule);
    wasted_core_hours += finding.core_hours_lost.value_or(0);
    for (const Figure& figure : finding.evidence)
      wasted_gb_hours += figure.name == "unusedGbHours" ? figure.value : 0;
    if (into.details.findings.size() == kMostStoredFindings) continue;
    into.details.findings.push_back(
        {.rule = std::string(finding.rule),
         .cause = std::string(finding.cause),
         .time_lost = static_cast<Millis>(finding.millis_lost),
         .at_most = finding.at_most,
         .stage_id = finding.stage ? std::optional(finding.stage->id) : std::nullopt,
         .query_id = finding.query_id,
         .location = WithoutSecrets(finding.location),
         .summary = Shortened(WithoutSecrets(finding.summary), kLongestTotalText)});
  }
  into.totals.rules = fmt::format("{}", fmt::join(rules, "\n"));
  into.totals.wasted_core_hours = wasted_core_hours;
  into.totals.wasted_gb_hours = wasted_gb_hours;
}

std::vector<Dataset> DatasetsOf(const Run& run) {
  std::set<Dataset> datasets;
  const auto add = [&](const std::string& name, bool written) {
    if (!name.empty() && datasets.size() < kMostDatasets)
      datasets.insert({Shortened(DatasetName(WithoutSecrets(name)), kLongestTotalText), written});
  };
  run.reader().Scan<SqlPlan>(kv::Order::kAscending, [&](const SqlPlan& plan) {
    for (const PlanNode& node : plan.nodes) {
      for (const std::string& name : SourcesOf(node.name, node.description, plan.text))
        add(name, false);
      add(WrittenTableOf(node.name, node.description), true);
    }
    return true;
  });
  // Outside SQL, an RDD that reads files has their path for its name.
  for (const RunStage& stage : run.stages()) {
    if (stage.query_id || stage.metrics[TaskSlot("inputBytes")] == 0) continue;
    for (const RddNode& rdd :
         run.reader().Find<StageGraph>(stage.key.id).value_or(StageGraph()).rdds) {
      if (rdd.parent_ids.empty() && rdd.name.find('/') != std::string::npos &&
          rdd.name.find(' ') == std::string::npos)
        add(rdd.name, false);
    }
  }
  return {datasets.begin(), datasets.end()};
}

}  // namespace

MemoryAsked MemoryOf(const Run& run, const ExecutorData& executor) {
  const std::string role = executor.id == kDriverId ? "driver" : "executor";
  const auto profile = executor.resource_profile_id == 0
                           ? std::nullopt
                           : run.reader().Find<ResourceProfile>(executor.resource_profile_id);
  const auto size = [&](std::string_view resource, std::initializer_list<std::string> keys,
                        std::int64_t unit = 1 << 20) -> std::optional<double> {
    for (const ExecutorResourceRequest& request :
         profile.value_or(ResourceProfile()).executor_resources) {
      if (request.name == resource)
        return std::max(static_cast<double>(request.amount), 0.0) * kMiB;
    }
    return ParseSparkSize(FirstSetting(run, keys).value_or(""), unit);
  };
  MemoryAsked memory{.heap = size("memory", {"spark." + role + ".memory"}).value_or(kGiB)};
  const std::optional<double> overhead =
      size("memoryOverhead",
           {"spark." + role + ".memoryOverhead", "spark.yarn." + role + ".memoryOverhead"});
  const double factor = ParseAmount(FirstSetting(run, {"spark." + role + ".memoryOverheadFactor",
                                                       "spark.kubernetes.memoryOverheadFactor"})
                                        .value_or(""))
                            .value_or(0.1);
  memory.overhead_is_set = overhead.has_value();
  memory.overhead = overhead.value_or(
      std::max(std::floor(std::min(factor, 100.0) * memory.heap / kMiB) * kMiB,
               size("", {"spark." + role + ".minMemoryOverhead"}).value_or(384 * kMiB)));
  if (executor.id == kDriverId) return memory;
  memory.beside = size("pyspark.memory", {"spark.executor.pyspark.memory"}).value_or(0);
  if (EqualsIgnoringCase(FirstSetting(run, {"spark.memory.offHeap.enabled"}).value_or(""), "true"))
    memory.beside += size("offHeap", {"spark.memory.offHeap.size"}, 1).value_or(0);
  return memory;
}

Interval LifeOf(const Run& run, const ExecutorData& executor) {
  return Interval{executor.add_time, executor.remove_time.value_or(run.time().end)}.Within(
      run.time());
}

bool RunsTasks(const ExecutorData& executor) { return executor.cores > 0; }

double PeakOf(const ExecutorData& executor, std::size_t slot) {
  return executor.peak_metrics ? static_cast<double>((*executor.peak_metrics)[slot]) : 0;
}

void MakeTotals(FleetRun& run, const StatusReader& reader, const JobRule& rule) {
  const Run outline(run.summary, reader);
  RunTotals& totals = run.totals;
  totals.job = rule.JobOf(run.summary.name, outline.environment().spark);
  totals.queue = QueueOf(outline);
  totals.tags = TagsOf(outline);
  totals.cause_group = CauseGroupOf(run.summary.verdict.cause);
  AddHeld(outline, totals);
  AddUsed(outline, totals);
  AddFindings(outline, run);
  run.details.datasets = DatasetsOf(outline);
}

}  // namespace afterglow
