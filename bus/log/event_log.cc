#include "bus/log/event_log.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "bus/log/grouping.h"
#include "bus/log/names.h"

namespace afterglow {
namespace {

LogPart AsPart(const FileInfo& file) { return {file.path, file, {}, file.size}; }

FoundLogs CandidatesInFolder(const std::string& folder, FileSystem::Depth depth) {
  std::vector<LogPart> files;
  std::vector<PassedOver> others;
  for (const FileInfo& file : FileSystemFor(folder).List(folder, depth)) {
    std::string_view relative = file.path;  // But a link may have led out of the folder.
    relative = relative.starts_with(folder) ? relative.substr(folder.size()) : BaseName(relative);
    if (IsHidden(relative)) continue;
    if (file.kind == FileInfo::Kind::kUnreadable) {
      others.push_back({file.path, PassedOver::Kind::kBroken, "cannot read: " + file.error});
      // As a part it must stay, or the rest of its log would pass for the whole.
      if (ParsePartName(file.path)) files.push_back(AsPart(file));
    } else if (file.kind == FileInfo::Kind::kFile) {
      files.push_back(AsPart(file));
    } else {
      others.push_back({file.path, PassedOver::Kind::kStray, "not a regular file"});
    }
  }
  FoundLogs found = GroupIntoLogs(std::move(files));
  std::ranges::move(others, std::back_inserter(found.passed_over));
  return found;
}

// The log that `file` is, or is a part of.
FoundLogs CandidateOfFile(const FileInfo& file) {
  const std::optional<PartName> name = ParsePartName(file.path);
  if (!name || file.kind == FileInfo::Kind::kStream) return GroupIntoLogs({AsPart(file)});
  const std::string folder(FolderName(file.path));
  std::vector<LogPart> family;
  for (const FileInfo& other : FileSystemFor(folder).List(folder, FileSystem::Depth::kChildren)) {
    const std::optional<PartName> other_name = ParsePartName(other.path);
    if (other_name && other_name->family == name->family) family.push_back(AsPart(other));
  }
  return GroupIntoLogs(std::move(family));
}

// The would-be logs where `log` was found.
FoundLogs CandidatesInPlaceOf(const EventLog& log) {
  const LogPart& last = log.parts.back();
  FileSystem& files = FileSystemFor(last.file.path);
  if (!last.members.empty()) {
    return files.Stat(last.file.path) ? FindLogs(last.file.path) : FoundLogs{};
  }
  std::optional<FileInfo> info = files.Stat(log.location);
  if (!info) info = files.Stat(log.FinalLocation());
  if (!info) return {};
  return info->kind == FileInfo::Kind::kFolder
             ? CandidatesInFolder(info->path, FileSystem::Depth::kChildren)
             : CandidateOfFile(*info);
}

}  // namespace

std::string EventLog::FinalLocation() const { return std::string(WithoutInProgress(location)); }

FoundLogs ListCandidates(const std::string& location) {
  const std::optional<FileInfo> info = FileSystemFor(location).Stat(location);
  if (!info) throw LogError(location + ": no such file or folder");
  return info->kind == FileInfo::Kind::kFolder
             ? CandidatesInFolder(info->path, FileSystem::Depth::kDescendants)
             : CandidateOfFile(*info);
}

FoundLogs FindLogs(const std::string& location) {
  FoundLogs found = ListCandidates(location);
  for (const EventLog& candidate : std::exchange(found.logs, {})) {
    FoundLogs inside = Examine(candidate);
    std::ranges::move(inside.logs, std::back_inserter(found.logs));
    std::ranges::move(inside.passed_over, std::back_inserter(found.passed_over));
  }
  return found;
}

std::optional<EventLog> FindLogAgain(const std::string& location) {
  const std::string final_location(WithoutInProgress(location));
  try {
    for (const std::string& path :
         {location, final_location, location.substr(0, location.find("!/"))}) {
      if (!FileSystemFor(path).Stat(path)) continue;
      for (EventLog& log : FindLogs(path).logs) {
        if (log.FinalLocation() == final_location) return std::move(log);
      }
    }
  } catch (const LogError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::optional<EventLog> Refresh(const EventLog& log) {
  if (log.IsStream()) return log;
  FoundLogs found = CandidatesInPlaceOf(log);
  for (EventLog& newer : found.logs) {
    // A lone part's log takes the name of its folder once it has a second part.
    const bool same = newer.FinalLocation() == log.FinalLocation() ||
                      std::ranges::count(newer.parts, log.parts.back().name, &LogPart::name) > 0;
    if (same) return std::move(newer);
  }
  for (const PassedOver& passed : found.passed_over) {
    if (passed.location == log.location && passed.kind == PassedOver::Kind::kBroken) {
      throw LogError(passed.location + ": " + passed.reason);
    }
  }
  return std::nullopt;
}

}  // namespace afterglow
