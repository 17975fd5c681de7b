#include "bus/log/event_log.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "bus/log/names.h"
#include "bus/log/open_files.h"
#include "bus/log/part_source.h"
#include "store/base/text.h"
#include "store/files/hdfs/hdfs.h"

namespace afterglow {
namespace {

bool IsSystemsOwn(std::string_view name) {
  return name.ends_with(".crc") || name.starts_with("._") || name.starts_with(".nfs") ||
         name == ".DS_Store" || name == "__MACOSX";
}

LogPart AsPart(const FileInfo& file) { return {file.path, file, {}, file.size}; }

// Gives a running log on HDFS its true size and time, so that all who compare or read by them may
// treat it as any other.
FoundLogs CandidatesAmong(std::vector<LogPart> files) {
  static OpenFiles* const open_files = new OpenFiles(SystemClock());  // Outlives every thread.
  FoundLogs found = GroupIntoLogs(std::move(files));
  for (EventLog& log : std::exchange(found.logs, {})) {
    try {
      LogPart& last = log.parts.back();
      if (log.in_progress && hdfs::IsOnHdfs(last.file.path)) {
        last = AsPart(open_files->Measure(last.file));
        log = MakeLog(log.location, log.parts, log.in_progress);
      }
      found.logs.push_back(std::move(log));
    } catch (const std::runtime_error& error) {
      found.passed_over.push_back(
          {log.location, PassedOver::Kind::kBroken, std::string("cannot read: ") + error.what()});
    }
  }
  return found;
}

// Holds the parts of logs back until all their siblings have come.
class CandidateFinder final : public FileVisitor {
 public:
  static void Walk(const std::string& folder, FileSystem::Depth depth, CandidateVisitor& visitor) {
    CandidateFinder finder(folder, visitor);
    FileSystemFor(folder).Walk(folder, depth, finder);
    while (!finder.parts_.empty()) finder.OnFolderEnd(finder.parts_.begin()->first);
  }

  bool Wants(const std::string& path) override {
    return ParsePartName(path) || visitor_.Wants(path);
  }

  void OnFile(FileInfo file) override {
    std::string_view relative = file.path;  // But a link may have led out of the folder.
    relative = relative.starts_with(root_) ? relative.substr(root_.size()) : BaseName(relative);
    if (IsHidden(relative)) {
      // Of a hidden folder's files, which a bucket lists too, only the folder.
      std::string_view hidden = file.path;
      for (; relative.find('/') != std::string_view::npos && IsHidden(FolderName(relative));
           relative = FolderName(relative))
        hidden = FolderName(hidden);
      return OnHidden(std::string(hidden));
    }
    const bool is_part = ParsePartName(file.path).has_value();
    if (file.kind == FileInfo::Kind::kUnreadable) {
      visitor_.OnFound(
          {{}, {{file.path, PassedOver::Kind::kBroken, "cannot read: " + file.error}}});
    } else if (file.kind != FileInfo::Kind::kFile) {
      return visitor_.OnFound({{}, {{file.path, PassedOver::Kind::kStray, "not a regular file"}}});
    } else if (!is_part) {
      visitor_.OnFound(CandidatesAmong({AsPart(file)}));
    }
    // Even an unreadable part must stay, or the rest of its log would pass for the whole.
    if (is_part) parts_[std::string(FolderName(file.path))].push_back(AsPart(file));
  }

  void OnHidden(const std::string& path) override {
    if (!IsSystemsOwn(BaseName(path)) && std::exchange(last_hidden_, path) != path)
      visitor_.OnHidden(path);
  }

  void OnFolderEnd(const std::string& folder) override {
    if (auto parts = parts_.extract(folder))
      visitor_.OnFound(CandidatesAmong(std::move(parts.mapped())));
  }

 private:
  CandidateFinder(const std::string& root, CandidateVisitor& visitor)
      : root_(root), visitor_(visitor) {}

  const std::string& root_;
  CandidateVisitor& visitor_;
  std::string last_hidden_;
  std::map<std::string, std::vector<LogPart>> parts_;
};

class CandidateList final : public CandidateVisitor {
 public:
  void OnFound(FoundLogs found) override {
    std::ranges::move(found.logs, std::back_inserter(all_.logs));
    std::ranges::move(found.passed_over, std::back_inserter(all_.passed_over));
  }
  FoundLogs Take() {
    std::ranges::stable_sort(all_.logs, {}, &EventLog::location);
    return std::move(all_);
  }

 private:
  FoundLogs all_;
};

// The log that `file` is, or is a part of.
FoundLogs CandidateOfFile(const FileInfo& file) {
  const std::optional<PartName> name = ParsePartName(file.path);
  if (!name || file.kind == FileInfo::Kind::kStream) return CandidatesAmong({AsPart(file)});
  const std::string folder(FolderName(file.path));
  std::vector<LogPart> family;
  for (const FileInfo& other : FileSystemFor(folder).List(folder, FileSystem::Depth::kChildren)) {
    const std::optional<PartName> other_name = ParsePartName(other.path);
    if (other_name && other_name->family == name->family) family.push_back(AsPart(other));
  }
  return CandidatesAmong(std::move(family));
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
  if (info->kind != FileInfo::Kind::kFolder) return CandidateOfFile(*info);
  CandidateList list;
  CandidateFinder::Walk(info->path, FileSystem::Depth::kChildren, list);
  return list.Take();
}

}  // namespace

std::string EventLog::FinalLocation() const { return std::string(WithoutInProgress(location)); }

void WalkCandidates(const std::string& location, CandidateVisitor& visitor) {
  const std::optional<FileInfo> info = FileSystemFor(location).Stat(location);
  if (!info) throw FileError(location + ": no such file or folder");
  if (info->kind != FileInfo::Kind::kFolder) return visitor.OnFound(CandidateOfFile(*info));
  CandidateFinder::Walk(info->path, FileSystem::Depth::kDescendants, visitor);
}

FoundLogs ListCandidates(const std::string& location) {
  CandidateList list;
  WalkCandidates(location, list);
  return list.Take();
}

FoundLogs ListCandidates(const FileInfo& place) {
  if (place.kind != FileInfo::Kind::kFolder) return CandidateOfFile(place);
  CandidateList list;
  CandidateFinder::Walk(place.path, FileSystem::Depth::kDescendants, list);
  return list.Take();
}

FoundLogs FindLogs(const std::string& location) { return ExamineAll(ListCandidates(location)); }

FoundLogs ExamineAll(FoundLogs found) {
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
  } catch (const FileError&) {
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
      if (passed.remains) return passed.remains;
      throw FileError(passed.location + ": " + passed.reason);
    }
  }
  return std::nullopt;
}

namespace {

template <class Step>
auto BlamingPart(const LogPart& part, const Step& step) {
  try {
    return step();
  } catch (const FileError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw FileError(part.name + ": " + error.what());
  }
}

}  // namespace

LogLayout LayoutOf(const EventLog& log) {
  const std::string_view file = FileNameOf(log.parts.back());
  const std::optional<PartName> name = ParsePartName(file);
  if (!name) return {};
  if (name->family.empty()) {
    return log.parts.size() > 1 ? LogLayout{std::string(BaseName(log.location))} : LogLayout{};
  }
  const std::size_t base_start = file.find('_', file.find('_') + 1) + 1;  // After events_N_.
  const std::string base(file.substr(base_start, name->family.size()));
  return {"eventlog_v2_" + base, "appstatus_" + base + (log.in_progress ? ".inprogress" : "")};
}

std::string_view FileNameOf(const LogPart& part) { return BaseName(part.name); }

void CopyStoredBytes(const LogPart& part, const std::function<void(std::string_view)>& take) {
  const auto source = BlamingPart(part, [&] { return std::make_unique<PartSource>(part); });
  std::vector<char> buffer(64 << 10);
  for (std::uint64_t left = part.size; left > 0;) {
    const std::span<char> room(buffer.data(), std::min<std::uint64_t>(buffer.size(), left));
    const std::size_t count = BlamingPart(part, [&] { return source->ReadStored(room); });
    if (count == 0) throw FileError(part.name + ": it shrank while it was being read");
    take({buffer.data(), count});
    left -= count;
  }
}

}  // namespace afterglow
