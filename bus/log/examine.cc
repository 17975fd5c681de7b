// Examine(): telling event logs, archives and stray files apart by their first bytes.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "bus/log/archive_reader.h"
#include "bus/log/decoder.h"
#include "bus/log/event_log.h"
#include "bus/log/file_source.h"
#include "bus/log/names.h"
#include "bus/log/part_source.h"
#include "store/base/text.h"

namespace afterglow {
namespace {

// What the head of a file shows.
struct FileVerdict {
  enum class Kind { kEvents, kArchive, kNothingYet, kCut, kStray, kBroken };

  Kind kind = Kind::kStray;
  std::string reason;
  bool starts_log = false;  // It has the event that only the first part has.
};

bool Mentions(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

std::string_view FromFirstWord(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text.substr(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
}

bool MentionsEvent(std::string_view text) {
  return Mentions(text, "\"Event\"") || Mentions(text, "\"SparkListener");
}

// Any line will do, as the first may be damaged.
bool HasEventLine(std::string_view text) {
  for (text = FromFirstWord(text); !text.empty();) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (line.starts_with('{') && MentionsEvent(line)) return true;
    text = FromFirstWord(text.substr(line.size()));
  }
  return false;
}

FileVerdict JudgeWithoutEvents(std::string_view text, bool cut) {
  using enum FileVerdict::Kind;
  if (cut && !Mentions(text, "\n")) return {kCut, "cut short before its first event"};
  if (text.empty()) return {kNothingYet, "empty, so not a Spark event log"};
  if (MentionsEvent(text) && Mentions(text, "SparkListener") &&
      (text.starts_with('{') || text.starts_with('['))) {
    return {kBroken, "events are not one to a line; rewrite them with jq -c"};
  }
  return {kStray, "not a Spark event log"};
}

FileVerdict JudgeHead(BufferedSource& decoded) {
  using enum FileVerdict::Kind;
  // In JSON with reordered keys the event's name may come late in a long line.
  constexpr std::size_t kJsonPatience = 2 << 20;
  constexpr std::size_t kOtherPatience = 32 << 10;
  try {
    if (StartsArchive(decoded.Peek(kArchiveHeadSize))) return {kArchive};
    for (std::size_t size = kArchiveHeadSize;; size *= 8) {
      const std::string_view head = decoded.Peek(size);
      const std::string_view text = FromFirstWord(head);
      if (HasEventLine(text)) return {kEvents, "", Mentions(text, "SparkListenerLogStart")};
      if (head.size() < size) return JudgeWithoutEvents(text, decoded.IsCut());
      if (size >= (text.starts_with('{') ? kJsonPatience : kOtherPatience)) {
        return JudgeWithoutEvents(text, false);
      }
    }
  } catch (const ForeignFormat& error) {
    return {kStray, error.what()};
  } catch (const std::runtime_error& error) {
    return {kBroken, error.what()};
  }
}

// Files `log` under `found` by the verdict on its first part.
void AddJudged(EventLog log, const FileVerdict& verdict, FoundLogs& found) {
  using enum FileVerdict::Kind;
  const bool too_early = verdict.kind == kNothingYet || verdict.kind == kCut;
  const auto pass_over = [&](bool broken, std::string reason) {
    found.passed_over.push_back({log.location,
                                 broken ? PassedOver::Kind::kBroken : PassedOver::Kind::kStray,
                                 std::move(reason), too_early && log.parts.size() == 1});
  };
  const std::optional<PartName> first = ParsePartName(log.parts.front().name);
  const bool starts_late = first && first->role == PartName::Role::kNumbered && first->order > 1;

  if (verdict.kind == kEvents && starts_late && !verdict.starts_log) {
    pass_over(true, fmt::format("the parts before part {} are missing", first->order));
    found.passed_over.back().remains = std::move(log);
  } else if (verdict.kind == kEvents) {
    found.logs.push_back(std::move(log));
  } else if (log.parts.size() > 1) {
    pass_over(true, fmt::format("{}: {}", BaseName(log.parts.front().name), verdict.reason));
  } else if (too_early && log.in_progress) {
    pass_over(false, "holds no event yet");
  } else {
    pass_over(verdict.kind == kBroken || verdict.kind == kCut, verdict.reason);
  }
}

// Finds the logs in one archive file in a single pass.
class ArchiveScan {
 public:
  explicit ArchiveScan(const LogPart& outermost) {
    ArchiveReader archive(outermost.file);
    Scan(archive, outermost);
  }

  FoundLogs TakeLogs() {
    FoundLogs found = GroupIntoLogs(std::move(files_));
    for (EventLog& log : std::exchange(found.logs, {})) {
      const FileVerdict& verdict = verdicts_.at(log.parts.front().members);
      AddJudged(std::move(log), verdict, found);
    }
    return found;
  }

 private:
  void Scan(ArchiveReader& archive, const LogPart& container) {
    while (const std::optional<ArchiveReader::Member> member = archive.NextMember()) {
      if (IsHidden(member->path)) continue;
      LogPart part = container;
      part.name += "!/" + member->path.substr(member->path.starts_with("./") ? 2 : 0);
      part.members.push_back(member->position);
      std::optional<FileVerdict> verdict = JudgeMember(archive, part);
      if (!verdict) continue;
      part.size = member->size ? *member->size : SizeByReading(archive);
      verdicts_.emplace(part.members, std::move(*verdict));
      files_.push_back(std::move(part));
    }
  }

  // Nullopt for an archive, whose own members are noted instead.
  std::optional<FileVerdict> JudgeMember(ArchiveReader& archive, const LogPart& part) {
    Decoder decoder(archive);
    BufferedSource decoded(decoder);
    FileVerdict verdict = JudgeHead(decoded);
    if (verdict.kind != FileVerdict::Kind::kArchive) return verdict;
    const std::size_t files_before = files_.size();
    try {
      if (part.members.size() == kMaxNesting) {
        throw std::runtime_error(
            fmt::format("zip or tar files are nested over {} deep", kMaxNesting));
      }
      ArchiveReader inner(static_cast<ByteSource&>(decoded));
      Scan(inner, part);
      return std::nullopt;
    } catch (const std::runtime_error& error) {
      files_.resize(files_before);  // Any of its logs may lack a part.
      return FileVerdict{FileVerdict::Kind::kBroken, error.what()};
    }
  }

  std::uint64_t SizeByReading(ArchiveReader& archive) {
    while (archive.Read(scratch_.Room(64 << 10)) > 0) continue;
    return archive.member_offset();
  }

  std::vector<LogPart> files_;
  std::map<std::vector<std::size_t>, FileVerdict> verdicts_;  // By LogPart::members.
  ByteBuffer scratch_;
};

FileVerdict JudgeFile(const FileInfo& info) {
  FileSource file(info);
  Decoder decoder(file);
  BufferedSource decoded(decoder);
  return JudgeHead(decoded);
}

}  // namespace

FoundLogs Examine(const EventLog& candidate) {
  const LogPart& first = candidate.parts.front();
  if (candidate.IsStream() || !first.members.empty()) return {.logs = {candidate}};
  FoundLogs found;
  try {
    FileVerdict verdict = JudgeFile(first.file);
    if (verdict.kind == FileVerdict::Kind::kArchive && candidate.parts.size() == 1) {
      found = ArchiveScan(first).TakeLogs();
      if (!found.logs.empty() || !found.passed_over.empty()) return found;
    }
    if (verdict.kind == FileVerdict::Kind::kArchive)
      verdict.reason = "a zip or tar file with no event log";
    AddJudged(candidate, verdict, found);
  } catch (const std::runtime_error& error) {
    std::string reason = error.what();
    if (reason.starts_with(candidate.location + ": "))
      reason.erase(0, candidate.location.size() + 2);
    found.passed_over.push_back({candidate.location, PassedOver::Kind::kBroken, reason});
  }
  return found;
}

}  // namespace afterglow
