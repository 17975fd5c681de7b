#include "tools/analysis/operators.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

namespace afterglow {
namespace {

struct NamePart {
  std::string_view text;
  OperatorKind kind;
};

// An engine wraps Spark's name in words of its own, as in GpuBroadcastHashJoin and
// ShuffledHashJoinExecTransformer. The first part that a name holds counts.
constexpr NamePart kNameParts[] = {
    {"InMemoryTableScan", OperatorKind::kCacheScan},
    {"Scan", OperatorKind::kScan},
    {"NestedLoop", OperatorKind::kNestedLoopJoin},
    {"Cartesian", OperatorKind::kNestedLoopJoin},
    {"BroadcastHashJoin", OperatorKind::kBroadcastJoin},
    {"Join", OperatorKind::kShuffledJoin},
    {"BroadcastExchange", OperatorKind::kBroadcast},
    {"ReusedExchange", OperatorKind::kPassing},
    {"ExchangeSource", OperatorKind::kPassing},
    {"Exchange", OperatorKind::kShuffle},
    {"ShuffleRead", OperatorKind::kPassing},
    {"ShuffleCoalesce", OperatorKind::kPassing},
    {"Batches", OperatorKind::kPassing},
    {"Stage", OperatorKind::kPassing},
    {"Adapt", OperatorKind::kPassing},
    {"InputIterator", OperatorKind::kPassing},
    {"ToRow", OperatorKind::kPassing},
    {"RowTo", OperatorKind::kPassing},
    {"BatchEvalPython", OperatorKind::kRowUdf},
    {"Window", OperatorKind::kWindow},
    {"Python", OperatorKind::kBatchUdf},
    {"Pandas", OperatorKind::kBatchUdf},
    {"InArrow", OperatorKind::kBatchUdf},
    {"Agg", OperatorKind::kAggregate},
    {"Generate", OperatorKind::kGenerate},
    {"Insert", OperatorKind::kWrite},
    {"Write", OperatorKind::kWrite},
    {"Sort", OperatorKind::kSort},
    {"Range", OperatorKind::kScan},
    {"Coalesce", OperatorKind::kCoalesce},
    {"Filter", OperatorKind::kFilter},
    {"Project", OperatorKind::kProject},
};

// What follows is a table's name, which may hold any word.
std::string_view OwnWordsOf(std::string_view name) {
  if (name.starts_with("Execute ")) return name;
  return name.substr(0, name.find(' '));
}

}  // namespace

OperatorKind KindOf(std::string_view name) {
  // A run has a few dozen names, and each is asked about for every rule and every query.
  constexpr std::size_t kMostRemembered = 500;
  thread_local std::map<std::string, OperatorKind, std::less<>> known;
  const std::string_view words = OwnWordsOf(name);
  if (const auto found = known.find(words); found != known.end()) return found->second;
  if (known.size() == kMostRemembered) known.clear();
  const auto* part = std::ranges::find_if(kNameParts, [&](const NamePart& each) {
    return words.find(each.text) != std::string_view::npos;
  });
  return known[std::string(words)] =
             part == std::end(kNameParts) ? OperatorKind::kOther : part->kind;
}

bool IsJoin(std::string_view name) {
  const OperatorKind kind = KindOf(name);
  return kind == OperatorKind::kBroadcastJoin || kind == OperatorKind::kShuffledJoin ||
         kind == OperatorKind::kNestedLoopJoin;
}

std::string_view EngineOf(std::string_view name) {
  if (name.starts_with("Gpu")) return "RAPIDS";
  if (name.starts_with("Comet")) return "Comet";
  if (name.starts_with("Photon")) return "Photon";
  const bool is_gluten = OwnWordsOf(name).ends_with("Transformer") || name.starts_with("Velox") ||
                         (name.starts_with("Columnar") && name.ends_with("Exchange"));
  return is_gluten ? "Gluten" : "";
}

std::string WithoutIds(std::string_view description) {
  static const RE2 ids(R"(,? \[(?:plan_id|id|loreId)=#?\d+\]|#\d+L?)", RE2::Latin1);
  std::string text(description);
  RE2::GlobalReplace(&text, ids, "");
  return text;
}

std::string_view ListIn(std::string_view description, std::string_view label) {
  const std::size_t at = description.find(std::string(label) + ": ");
  const std::size_t open = description.find('[', at);
  if (open == std::string_view::npos) return {};
  description.remove_prefix(open + 1);
  return description.substr(0, std::min(description.find(']'), description.find("..., ")));
}

}  // namespace afterglow
