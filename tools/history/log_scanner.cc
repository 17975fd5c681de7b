#include "tools/history/log_scanner.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cctype>
#include <thread>

#include "bus/log/log_error.h"
#include "bus/log/remote.h"

namespace afterglow {
namespace {

// On a network or an object store, opening a log is mostly waiting.
constexpr std::size_t kProbingThreads = 4;

bool IsUnder(std::string_view location, std::string_view folder) {
  if (!location.starts_with(folder)) return false;
  const std::string_view rest = location.substr(folder.size());
  return rest.empty() || folder.ends_with('/') || rest.starts_with('/') || rest.starts_with("!/");
}

bool IsUnderAny(std::string_view location, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders,
                             [&](const auto& folder) { return IsUnder(location, folder); });
}

// These must be unpacked to be listed, so they go last and hold no other log up.
bool IsNamedAsArchive(const EventLog& log) {
  constexpr std::string_view kEndings[] = {".zip", ".tar", ".tgz", ".tar.gz", ".tar.zst"};
  return std::ranges::any_of(kEndings, [&](auto ending) { return log.location.ends_with(ending); });
}

// As Spark spells an id in a file name. It leaves no way out of the folder.
std::string FileNameOf(std::string_view app_id) {
  std::string name;
  for (const char c : app_id) {
    if (c == ' ' || c == ':' || c == '/') {
      name += '-';
    } else if (c == '\0' || std::string_view(".${}'\"").find(c) != std::string_view::npos) {
      name += '_';
    } else {
      name += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
  }
  return name;
}

LogFinding FindingOf(const PassedOver& passed) {
  const bool broken = passed.kind == PassedOver::Kind::kBroken;
  if (broken) spdlog::warn("{}: {}", passed.location, passed.reason);
  return {{passed.location, broken ? LogState::kFailed : LogState::kSkipped, passed.reason}};
}

}  // namespace

bool ScanCoverage::IsBlindTo(std::string_view location) const {
  return IsUnderAny(location, blind);
}

bool ScanCoverage::Covers(std::string_view location) const {
  return IsUnderAny(location, roots) && !IsBlindTo(location);
}

LogScanner::LogScanner(const ServiceOptions& options, LogRegistry& registry, StoreWriter& store,
                       const Follower& follower)
    : options_(options), registry_(registry), store_(store), follower_(follower) {
  for (const std::string& root : options.roots) roots_.push_back({root});
}

ScanCoverage LogScanner::Scan(const std::stop_token& stop) {
  ScanCoverage coverage;
  std::vector<EventLog> changed;
  registry_.BeginScan();
  for (Root& root : roots_) List(root, coverage, changed);

  std::ranges::sort(changed, std::greater<>(), &EventLog::modified_ms);
  const auto archives =
      std::stable_partition(changed.begin(), changed.end(), std::not_fn(IsNamedAsArchive));
  registry_.SetPaused(true);  // Listing comes first.
  AdmitAll({changed.begin(), archives}, stop);
  registry_.SetPaused(false);
  AdmitAll({archives, changed.end()}, stop);

  if (stop.stop_requested()) return {};
  registry_.ForgetUnseen([&](std::string_view location) { return coverage.IsBlindTo(location); });
  return coverage;
}

void LogScanner::LookUp(std::string_view app_id) {
  const std::string base = FileNameOf(app_id);
  if (base.empty()) return;
  std::vector<std::string> names;
  for (const std::string& attempt : {base, base + "_1"}) {
    names.push_back("eventlog_v2_" + attempt);
    for (const char* codec : {"", ".zstd", ".lz4", ".snappy", ".lzf"}) {
      names.push_back(attempt + codec);
      names.push_back(attempt + codec + ".inprogress");
    }
  }
  LogProber prober(*options_.ingest.clock);
  for (const std::string& root : options_.roots) {
    if (IsRemote(root)) continue;  // There a scan costs less than trying every name.
    try {
      for (const std::string& name : names) {
        const std::string location =
            fmt::format("{}{}{}", root, root.ends_with('/') ? "" : "/", name);
        if (!FileSystemFor(location).Stat(location)) continue;
        for (const EventLog& candidate : ListCandidates(location).logs) {
          if (NeedsOpening(candidate)) Admit(candidate, prober);
        }
      }
    } catch (const LogError&) {
      continue;  // The next scan reports it.
    }
  }
}

void LogScanner::Reconsider(const EventLog& log) {
  LogProber prober(*options_.ingest.clock);
  Admit(log, prober);
  if (!log.in_progress) registry_.Forget(log.location + ".inprogress");
}

void LogScanner::List(Root& root, ScanCoverage& coverage, std::vector<EventLog>& changed) {
  FoundLogs found;
  try {
    if (const auto info = FileSystemFor(root.given).Stat(root.given)) root.canonical = info->path;
    found = ListCandidates(root.given);
  } catch (const LogError& error) {
    if (root.last_error != error.what()) spdlog::error("cannot scan: {}", error.what());
    root.last_error = error.what();
    coverage.blind.push_back(root.canonical);  // If it never was there, this hides everything.
    ++coverage.failed_roots;
    return;
  }
  if (!std::exchange(root.last_error, {}).empty()) spdlog::info("{} is back", root.given);
  coverage.roots.push_back(root.canonical);
  for (const PassedOver& passed : found.passed_over) {
    if (passed.kind == PassedOver::Kind::kBroken) coverage.blind.push_back(passed.location);
    NotePassedOver(passed);
  }
  for (EventLog& candidate : found.logs) {
    if (NeedsOpening(candidate)) changed.push_back(std::move(candidate));
  }
}

bool LogScanner::NeedsOpening(const EventLog& candidate) {
  const std::optional<Millis> max_age = options_.archive.max_age;
  if (max_age && candidate.modified_ms < options_.ingest.clock->Now() - *max_age) {
    NotePassedOver({candidate.location, PassedOver::Kind::kStray, "older than the age limit"});
    return false;
  }
  return !registry_.Confirm(candidate.location, candidate.fingerprint);
}

void LogScanner::NotePassedOver(const PassedOver& passed) {
  // The reason stands in for a fingerprint: the verdict holds until it changes.
  if (registry_.Confirm(passed.location, passed.reason)) return;
  registry_.Register(passed.location, passed.reason, {FindingOf(passed)});
}

void LogScanner::AdmitAll(std::span<const EventLog> candidates, const std::stop_token& stop) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    LogProber prober(*options_.ingest.clock);
    for (std::size_t i = next++; i < candidates.size() && !stop.stop_requested(); i = next++) {
      try {
        Admit(candidates[i], prober);
      } catch (const std::exception& error) {
        spdlog::error("{}: {}", candidates[i].location,
                      error.what());  // The next scan tries again.
      }
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(candidates.size(), kProbingThreads))
    helpers.emplace_back(work);
  if (!candidates.empty()) work();
}

void LogScanner::Admit(const EventLog& candidate, LogProber& prober) {
  if (const std::optional<AttemptId> followed = follower_.AttemptOf(candidate)) {
    const SeenLog status{candidate.location, LogState::kFollowing, "", followed};
    return registry_.Register(candidate.location, candidate.fingerprint, {{status}});
  }
  FoundLogs inside = Examine(candidate);
  std::vector<LogFinding> findings;
  for (const PassedOver& passed : inside.passed_over) findings.push_back(FindingOf(passed));
  for (EventLog& log : inside.logs) findings.push_back(Assess(std::move(log), prober));
  registry_.Register(candidate.location, candidate.fingerprint, std::move(findings));
}

LogFinding LogScanner::Assess(EventLog log, LogProber& prober) {
  const std::optional<AttemptId> stored = store_.FindIngested(log);
  if (stored && !follower_.IsLively(log)) {
    return {{.location = log.location, .state = LogState::kReady, .attempt = stored}};
  }
  ProbeResult probe = prober.Probe(log);
  if (probe.awaits_start) {
    return {{log.location, LogState::kSkipped, "has no application start yet"}};
  }
  LogFinding finding{{.location = log.location, .attempt = IdOf(probe.summary)}};
  finding.log = std::make_shared<const EventLog>(std::move(log));
  if (probe.conclusive) finding.listed = std::move(probe.summary);
  return finding;
}

}  // namespace afterglow
