#include "bus/log/grouping.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "bus/log/names.h"

namespace afterglow {
namespace {

// The files in one folder whose names make them one log.
struct Family {
  struct Member {
    PartName name;
    LogPart part;
  };

  std::vector<Member> members;
  std::vector<std::string> markers;
};

std::string Fingerprint(const EventLog& log) {
  std::string facts = log.in_progress ? "growing" : "finished";
  for (const LogPart& part : log.parts) {
    facts += fmt::format("|{} {} {} {}", part.file.size, part.file.modified_ms, part.file.identity,
                         fmt::join(part.members, "/"));
  }
  if (log.IsStream()) {
    facts += std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
  }
  return fmt::format("{:016x}", XXH3_64bits(facts.data(), facts.size()));
}

EventLog MakeLog(std::string location, std::vector<LogPart> parts, bool in_progress) {
  EventLog log{std::move(location), std::move(parts), in_progress};
  for (const LogPart& part : log.parts) log.size += part.size;
  log.modified_ms = log.parts.back().file.modified_ms;
  log.fingerprint = Fingerprint(log);
  return log;
}

// Puts the parts in reading order, without those that a compacted part stands for.
void OrderParts(std::vector<Family::Member>& members) {
  std::ranges::stable_sort(members, {}, [](const Family::Member& member) {
    return std::pair(member.name.order, member.name.role);
  });
  const auto compact = std::find_if(members.rbegin(), members.rend(), [](const auto& member) {
    return member.name.role == PartName::Role::kCompact;
  });
  if (compact != members.rend()) members.erase(members.begin(), std::prev(compact.base()));
}

std::optional<std::string> FaultInOrder(const std::vector<Family::Member>& members) {
  for (std::size_t i = 1; i < members.size(); ++i) {
    const Family::Member& before = members[i - 1];
    const Family::Member& after = members[i];
    if (after.name.order == before.name.order) {
      return fmt::format("{} and {} are the same part; remove one", BaseName(before.part.name),
                         BaseName(after.part.name));
    }
    if (after.name.role == PartName::Role::kNumbered && after.name.order != before.name.order + 1) {
      return fmt::format("part {} is missing", before.name.order + 1);
    }
  }
  return std::nullopt;
}

// A log is known by its folder, unless nothing suggests that the folder is its own.
std::string FamilyLocation(std::string_view folder, const Family& family, bool only_family) {
  const bool own_folder = family.members.size() > 1 || !family.markers.empty() ||
                          LowerCase(BaseName(folder)).starts_with("eventlog_v2_");
  if (only_family && own_folder) {
    if (folder.ends_with('!')) folder.remove_suffix(1);  // The top of an archive.
    return std::string(folder);
  }
  return family.members.empty() ? family.markers.front() : family.members.front().part.name;
}

void AddFamily(std::string_view folder, Family& family, bool only_family, FoundLogs& found) {
  std::string location = FamilyLocation(folder, family, only_family);
  // A folder that was copied twice has both markers; the finished one is the later.
  const bool in_progress =
      !family.markers.empty() && std::ranges::all_of(family.markers, IsNamedInProgress);
  OrderParts(family.members);
  if (family.members.empty()) {
    found.passed_over.push_back({location,
                                 in_progress ? PassedOver::Kind::kStray : PassedOver::Kind::kBroken,
                                 "a rolling log without any part", in_progress});
  } else if (const auto fault = FaultInOrder(family.members)) {
    found.passed_over.push_back({location, PassedOver::Kind::kBroken, *fault});
  } else {
    std::vector<LogPart> parts;
    parts.reserve(family.members.size());
    for (Family::Member& member : family.members) parts.push_back(std::move(member.part));
    const bool growing = in_progress || IsNamedInProgress(parts.back().name);
    found.logs.push_back(MakeLog(std::move(location), std::move(parts), growing));
  }
}

}  // namespace

FoundLogs GroupIntoLogs(std::vector<LogPart> files) {
  FoundLogs found;
  std::map<std::string, std::map<std::string, Family>> folders;
  for (LogPart& file : files) {
    const std::optional<PartName> name = ParsePartName(file.name);
    if (!name) {
      found.logs.push_back(MakeLog(file.name, {file}, IsNamedInProgress(file.name)));
      continue;
    }
    Family& family = folders[std::string(FolderName(file.name))][name->family];
    if (name->role == PartName::Role::kMarker) {
      family.markers.push_back(std::move(file.name));
    } else {
      family.members.push_back({*name, std::move(file)});
    }
  }
  for (auto& [folder, families] : folders) {
    for (auto& [key, family] : families) AddFamily(folder, family, families.size() == 1, found);
  }
  std::ranges::stable_sort(found.logs, {}, &EventLog::location);
  return found;
}

}  // namespace afterglow
