#include "tools/diagnosis/compare/plan_diff.h"

#include "tools/diagnosis/compare/job_identity.h"
#include "tools/diagnosis/compare/matching.h"

namespace afterglow {
namespace {

constexpr std::string_view kJoinKind = "join";
constexpr std::size_t kLongestDescription = 300;

bool IsPlanWrapper(const PlanNode& node) {
  constexpr auto kWrappers = std::to_array<std::string_view>(
      {"AdaptiveSparkPlan", "QueryStage", "AQEShuffleRead", "CustomShuffleReader", "InputAdapter",
       "ColumnarToRow", "WholeStageCodegen", "Reused"});
  return node.is_cluster || std::ranges::any_of(kWrappers, [&](std::string_view wrapper) {
           return node.name.find(wrapper) != std::string::npos;
         });
}

// Spark writes literals bare, but a column is followed by '#' and a function by '('.
std::string SignatureOf(const PlanNode& node) {
  std::string signature = StableWords(node.name);
  // What follows in a file scan is cut to a length, and so depends on its literals.
  const std::string_view text =
      std::string_view(node.description).substr(0, node.description.find(" Batched:"));
  std::size_t word = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (std::isalnum(static_cast<unsigned char>(text[i])) != 0 || text[i] == '_') continue;
    if (i > word && (text[i] == '#' || text[i] == '(')) {
      signature += ',' + StableWords(text.substr(word, i - word));
    }
    word = i + 1;
  }
  return signature;
}

}  // namespace

std::optional<PlannedOperator> OperatorOf(const PlanNode& node) {
  if (IsPlanWrapper(node)) return std::nullopt;
  return PlannedOperator{
      .keys = {SignatureOf(node), IsJoin(node) ? std::string(kJoinKind) : StableWords(node.name)},
      .name = OperatorName(node),
      .description = node.description.substr(0, kLongestDescription)};
}

std::vector<OperatorChange> DiffPlans(const std::vector<PlannedOperator>& baseline,
                                      const std::vector<PlannedOperator>& current) {
  const PlannedOperator none = {.keys = {"", ""}};
  std::vector<OperatorChange> changes;
  for (const Counterparts<PlannedOperator>& pair : MatchByKeys(baseline, current)) {
    const PlannedOperator& before = pair.baseline != nullptr ? *pair.baseline : none;
    const PlannedOperator& after = pair.current != nullptr ? *pair.current : none;
    if (before.keys == after.keys) continue;
    const bool both_join = before.keys.back() == kJoinKind && after.keys.back() == kJoinKind;
    changes.push_back({before.name, after.name, before.description, after.description,
                       both_join && before.name != after.name});
  }
  std::stable_partition(changes.begin(), changes.end(),
                        std::mem_fn(&OperatorChange::is_join_strategy));
  return changes;
}

std::string Describe(const OperatorChange& change) {
  if (change.baseline.empty()) return change.current + " was added";
  if (change.current.empty()) return change.baseline + " was removed";
  if (change.baseline == change.current) return change.current + " has other expressions";
  return change.baseline + " became " + change.current;
}

}  // namespace afterglow
