#include "store/model/scala_order.h"

#include <algorithm>
#include <map>

namespace afterglow {
namespace {

constexpr std::size_t kLargestListedSet = 4;
constexpr int kBitsPerLevel = 5;

// One-to-one, so distinct ids part at some level of the trie.
std::uint32_t Scrambled(std::int32_t id) {
  auto hash = static_cast<std::uint32_t>(id);
  hash += ~(hash << 9);
  hash ^= hash >> 14;
  hash += hash << 4;
  return hash ^ (hash >> 10);
}

// A node of the trie gives the ids that have a branch to themselves first, then its subtrees.
void AppendTrie(const std::vector<std::int32_t>& ids, int shift, std::vector<std::int32_t>& out) {
  std::map<std::uint32_t, std::vector<std::int32_t>> branches;
  for (const std::int32_t id : ids) {
    branches[(Scrambled(id) >> shift) % (1U << kBitsPerLevel)].push_back(id);
  }
  for (const auto& [bits, branch] : branches) {
    if (branch.size() == 1) out.push_back(branch.front());
  }
  if (shift + kBitsPerLevel >= 32) return;
  for (const auto& [bits, branch] : branches) {
    if (branch.size() > 1) AppendTrie(branch, shift + kBitsPerLevel, out);
  }
}

}  // namespace

std::vector<std::int32_t> InScalaOrder(std::vector<std::int32_t> ids) {
  if (ids.size() <= kLargestListedSet) return ids;
  std::vector<std::int32_t> ordered;
  AppendTrie(ids, 0, ordered);
  return ordered;
}

}  // namespace afterglow
