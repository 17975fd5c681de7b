#include "tools/analysis/compare/work.h"

#include <fmt/format.h>

#include <map>
#include <unordered_set>

#include "store/model/plan_text.h"
#include "tools/analysis/compare/matching.h"
#include "tools/analysis/stage_tasks.h"

namespace afterglow {
namespace {

// The share of a stage attempt's time that it would not have taken had each task run once.
double RetriedShare(const Run& run, const RunStage& stage) {
  if (stage.tasks.failed == 0 || stage.time.length() == 0) return 0;
  const StageTasks tasks(run, stage);
  std::unordered_set<std::int32_t> done;
  std::unordered_set<std::int64_t> useful;
  double wasted = 0;
  for (const TaskFacts& task : tasks.all()) {
    if (task.Succeeded() && done.insert(task.index).second) {
      useful.insert(task.id);
    } else {
      wasted += task.Duration();
    }
  }
  const double clean = tasks.Makespan(
      [&](const TaskFacts& task) { return useful.contains(task.id) ? task.Duration() : 0; });
  const auto length = static_cast<double>(stage.time.length());
  return std::clamp(length - clean, 0.0, wasted) / length;
}

StageWork MeasureStage(const Run& run, std::int32_t id) {
  const std::vector<const RunStage*> attempts = run.AttemptsOf(id);
  StageWork work = {.id = id, .name = attempts.front()->name, .status = attempts.back()->status};
  work.tasks = std::max(attempts.front()->num_tasks, 1);
  bool was_complete = false;  // From then on, an attempt only makes lost output again.
  double slot_millis = 0;
  for (const RunStage* stage : attempts) {
    const auto length = static_cast<double>(stage->time.length());
    const double wall = run.WallTimeOf(*stage);
    work.duration += stage->time.length();
    work.wall += wall;
    work.retried += was_complete ? wall : wall * RetriedShare(run, *stage);
    slot_millis += length * run.SlotsDuring(stage->time);
    if (was_complete) continue;
    was_complete = stage->status == StageStatus::kComplete;
    const auto completed = static_cast<double>(stage->tasks.completed);
    const double ended = completed + static_cast<double>(stage->tasks.failed);
    const double once = ended > 0 ? std::min(completed, work.tasks) / ended : 0;
    const auto metric = [&](std::size_t slot) {
      return once * std::max(static_cast<double>(stage->metrics[slot]), 0.0);
    };
    work.input_bytes += metric(TaskSlot("inputBytes"));
    work.input_records += metric(TaskSlot("inputRecords"));
    work.shuffle_bytes += metric(TaskSlot("shuffleLocalBytesRead")) +
                          metric(TaskSlot("shuffleRemoteBytesRead")) +
                          metric(TaskSlot("shuffleWriteBytes"));
  }
  if (work.duration > 0) work.slots = slot_millis / static_cast<double>(work.duration);
  return work;
}

// The same for the same parts in any order, and short however large the plan is.
std::string DigestOf(std::vector<std::string> parts) {
  if (parts.empty()) return "";
  std::ranges::sort(parts);
  return std::to_string(std::hash<std::string>()(fmt::format("{}", fmt::join(parts, ";"))));
}

// Call sites move with every edit and in PySpark are often all alike, so `shape` outranks them.
std::vector<std::string> WorkKeys(char kind, const std::string& name, const std::string& shape,
                                  const std::string& sources) {
  const std::string stable = kind + DigestOf({StableWords(name)});
  const std::string exact = kind + DigestOf({name});
  return {exact + '\n' + shape,   stable + '\n' + shape,   shape.empty() ? "" : kind + shape,
          exact + '\n' + sources, stable + '\n' + sources, exact};
}

std::string OperationsOf(const Run& run, std::int32_t stage_id) {
  std::vector<std::string> operations;
  for (const RddNode& rdd : run.reader().Find<StageGraph>(stage_id).value_or(StageGraph()).rdds)
    operations.push_back(StableWords(rdd.scopes.empty() ? rdd.name : rdd.scopes.back().name));
  return DigestOf(std::move(operations));
}

// By node: whether it only fills a cache. Parents come before their children.
std::vector<bool> NodesBelowCaches(const QueryPlan& plan) {
  std::vector<bool> below(plan.nodes().size());
  for (const PlanNode& node : plan.nodes()) {
    if (!below[node.id] && KindOf(node.name) != OperatorKind::kCacheScan) continue;
    for (const PlanNode* child : plan.ChildrenOf(node)) below[child->id] = true;
  }
  return below;
}

Work QueryWork(const Run& run, const SqlExecution& query) {
  struct Shape {
    std::vector<std::string> operators, sources;
  };
  Work work = {.query = &query, .failed = query.status == SqlStatus::kFailed};
  const QueryPlan plan(run, query);
  Shape whole;
  std::map<std::int32_t, Shape> of_stage;
  const std::vector<bool> below_cache = NodesBelowCaches(plan);
  bool has_cache = false, fills_cache = false;
  for (const PlanNode& node : plan.nodes()) {
    std::optional<PlannedOperator> planned = OperatorOf(node);
    if (!planned) continue;
    if (work.write_target.empty()) work.write_target = WriteTargetOf(node.name, node.description);
    const bool is_cache = KindOf(node.name) == OperatorKind::kCacheScan;
    has_cache |= is_cache;
    fills_cache |= below_cache[node.id] && plan.Total(node, kRowsMetric) > 0;
    const bool is_source = plan.ChildrenOf(node).empty();
    const auto add_to = [&](Shape& shape) {
      shape.operators.push_back(planned->keys.front());
      if (is_source) shape.sources.push_back(planned->keys.back());
    };
    add_to(whole);
    for (const RunStage* stage : plan.StagesOf(node)) {
      if (stage == run.AttemptsOf(stage->key.id).front()) add_to(of_stage[stage->key.id]);
    }
    if ((is_source || is_cache) && !below_cache[node.id]) {
      work.sources.push_back(
          {planned->keys, planned->name, std::max(plan.RowsOf(node).value_or(0), 0.0)});
    }
  }
  work.reads_cache = has_cache && !fills_cache;
  work.shape = DigestOf(whole.operators);
  work.keys = WorkKeys('q', query.description, work.shape, DigestOf(whole.sources));
  for (const RunStage* stage : run.StagesOf(query)) {
    if (!work.stages.empty() && work.stages.back().id == stage->key.id) continue;
    StageWork& measured = work.stages.emplace_back(MeasureStage(run, stage->key.id));
    const Shape& shape = of_stage[measured.id];
    const std::string sources = DigestOf(shape.sources);
    measured.keys = {
        DigestOf(shape.operators),
        sources.empty() ? "" : fmt::format("{} {}", sources, measured.tasks),
        OperationsOf(run, measured.id),
        // A stage that crashed has reported no operator.
        shape.operators.empty() && measured.status != StageStatus::kComplete ? "" : sources + ' '};
    if (const PlanNode* main = plan.MainOperatorOf(measured.id))
      measured.main_operator = OperatorName(*main);
  }
  return work;
}

Work LoneStageWork(const Run& run, std::int32_t id) {
  StageWork stage = MeasureStage(run, id);
  stage.keys = {"the only one"};
  const std::string shape = OperationsOf(run, id);
  return {.keys = WorkKeys('s', stage.name, shape, ""),
          .stages = {stage},
          .failed = run.AttemptsOf(id).back()->status == StageStatus::kFailed};
}

}  // namespace

double Work::Sum(double StageWork::*measure) const {
  double sum = 0;
  for (const StageWork& stage : stages) sum += stage.*measure;
  return sum;
}

std::vector<Work> WorkOf(const Run& run) {
  std::vector<Work> work;
  work.reserve(run.queries().size());
  for (const SqlExecution& query : run.queries()) work.push_back(QueryWork(run, query));
  std::optional<std::int32_t> last;
  for (const RunStage& stage : run.stages()) {
    if (!stage.query_id && stage.key.id != last) work.push_back(LoneStageWork(run, stage.key.id));
    last = stage.key.id;
  }
  return work;
}

}  // namespace afterglow
