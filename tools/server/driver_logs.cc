#include "tools/server/driver_logs.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "store/base/text.h"
#include "store/model/secrets.h"
#include "tools/analysis/driver_log.h"
#include "tools/api/own/routes.h"

namespace afterglow {
namespace {

constexpr std::size_t kDriverLogPiece = 64 << 10;
constexpr std::size_t kLongestExcerpt = 1 << 20;

// The other attempts whose drivers would write to the same file.
Attempts NamesakesOf(const AttemptSummary& attempt, HistoryProvider& all) {
  const std::string stem = DriverLogStemOf(attempt);
  const std::vector<std::string> words = WordsOfStem(stem);
  // These two tell most ids apart: a cluster's time, and its counter.
  const AttemptFilter filter = {.text = std::ranges::max(words, {}, &std::string::size),
                                .id = words.back()};
  Attempts namesakes;
  all.List({.filter = filter}, [&](const Attempts& row) {
    if (IdOf(row.front()) != IdOf(attempt) && DriverLogStemOf(row.front()) == stem)
      namesakes.push_back(row.front());
    return true;
  });
  return namesakes;
}

// Throws a 404 unless there is a file that can only be this attempt's.
OpenedFile OpenDriverLog(const std::string& folder, HistoryProvider& all, const Request& request,
                         const AttemptSummary& attempt) {
  if (folder.empty()) {
    throw ApiError(kHttpNotFound, "this server has no folder of driver logs; see --driver-logs");
  }
  const auto none = [] {
    return ApiError(kHttpNotFound,
                    "this run has no driver log here; Spark writes one in client mode, if "
                    "spark.driver.log.persistToDfs.enabled is set");
  };
  const std::string stem = DriverLogStemOf(attempt);
  if (WordsOfStem(stem).empty()) throw none();
  // A log may claim any id and any times, so those alone must not open a file to anyone.
  const Attempts namesakes = NamesakesOf(attempt, all);
  if (const Viewer* viewer = request.history.viewer()) {
    if (!std::ranges::all_of(namesakes, [&](const auto& each) { return viewer->MayView(each); }))
      throw none();
  }
  std::optional<OpenedFile> log = OpenDriverLogIn(folder, attempt);
  if (!log) throw none();
  const std::string name(BaseName(log->info.path));
  if (!MayHaveWritten(attempt, log->info)) {
    throw ApiError(kHttpNotFound, name +
                                      " was last written before this run began or after it ended, "
                                      "so it is taken for that of another run with the same id");
  }
  if (std::ranges::any_of(namesakes,
                          [&](const auto& each) { return MayHaveWritten(each, log->info); })) {
    throw ApiError(kHttpNotFound, name + " may as well be that of another run with the same id");
  }
  return std::move(*log);
}

// On HDFS an open file may be a whole block longer than it is listed. Strides double until one
// overshoots, and then halve.
std::uint64_t PresentSize(const OpenedFile& log) {
  std::string piece(kDriverLogPiece, '\0');
  std::uint64_t known = log.info.size;
  bool overshot = false;
  for (std::uint64_t stride = 0;;) {
    const std::size_t count = log.file->ReadAt(known + stride, piece);
    if (count == 0 && stride == 0) return known;
    if (count > 0) known += stride + count;
    if (count > 0 && count < piece.size()) return known;
    overshot |= count == 0;
    stride = overshot ? stride / 2 : 2 * stride + piece.size();
    if (stride < piece.size()) stride = 0;
  }
}

bool IsInsideCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// Where best to cut `text`, near its start or its end, so that something is left: between lines,
// or else between characters.
std::size_t CutNear(std::string_view text, bool near_start) {
  if (text.size() < 2) return near_start ? 0 : text.size();
  const std::string_view inner = text.substr(0, text.size() - 1);
  const std::size_t newline = near_start ? inner.find('\n') : text.rfind('\n');
  if (newline != std::string_view::npos) return newline + 1;
  constexpr std::size_t kLongestCharacter = 4;
  for (std::size_t i = 0; i < std::min(kLongestCharacter, inner.size()); ++i) {
    const std::size_t at = near_start ? i : inner.size() - i;
    if (!IsInsideCharacter(text[at])) return at;
  }
  return near_start ? 0 : text.size();
}

std::optional<std::uint64_t> RequestedPosition(const Parameters& parameters,
                                               std::string_view name) {
  if (parameters.Find(name).value_or("").empty()) return std::nullopt;
  const std::int64_t position = parameters.Long(name);
  if (position < 0) parameters.Reject(name, "a position of 0 or more");
  return position;
}

Response ExcerptResponse(const Request& request, const OpenedFile& log, bool may_be_open) {
  const Parameters& parameters = request.parameters;
  const std::size_t length = parameters.Size("length", kDriverLogPiece);
  if (length > kLongestExcerpt)
    parameters.Reject("length", fmt::format("at most {}", kLongestExcerpt));
  const std::optional<std::uint64_t> from = RequestedPosition(parameters, "from");
  const std::optional<std::uint64_t> to = RequestedPosition(parameters, "to");
  if (from && to) throw ApiError(kHttpBadRequest, "give 'from' or 'to', not both");

  const std::uint64_t size = may_be_open ? PresentSize(log) : log.info.size;
  const std::uint64_t anchor = std::min(from.value_or(to.value_or(size)), size);
  std::string text(std::min<std::uint64_t>(length, from ? size - anchor : anchor), '\0');
  std::uint64_t start = from ? anchor : anchor - text.size();
  text.resize(log.file->ReadAt(start, text));
  // Only the end that was not asked for moves, so that excerpts join up.
  if (from && start + text.size() < size) {
    text.resize(CutNear(text, /*near_start=*/false));
  } else if (!from && start > 0) {
    const std::size_t cut = CutNear(text, /*near_start=*/true);
    text.erase(0, cut);
    start += cut;
  }
  return request.Json([info = log.info, size, start, text = std::move(text)](JsonWriter& json) {
    json.BeginObject();
    json.Field("name", BaseName(info.path));
    json.Field("size", size);
    json.Field("from", start);
    json.Field("to", start + text.size());
    json.Field("text", WithoutSecrets(text));
    json.EndObject();
  });
}

Response DownloadResponse(OpenedFile log) {
  return {.content_type = "text/plain; charset=utf-8",
          .headers = {{"Content-Disposition",
                       fmt::format("attachment; filename={}", BaseName(log.info.path))}},
          .body = [file = std::shared_ptr<File>(std::move(log.file))](const Sink& sink) {
            std::string piece(kDriverLogPiece, '\0');
            for (std::uint64_t offset = 0; piece.size() == kDriverLogPiece;
                 offset += piece.size()) {
              piece.resize(file->ReadAt(offset, piece));
              sink(piece);
            }
          }};
}

}  // namespace

void AddDriverLogRoutes(RouteTable& routes, const std::string& folder, HistoryProvider& all) {
  const auto open = [folder, &all](const Request& request, const OpenAttempt& attempt) {
    return OpenDriverLog(folder, all, request, attempt.summary);
  };
  routes.AddForAttempt(
      kOwnApiRoot, "driverLog", [open](const Request& request, const OpenAttempt& attempt) {
        return ExcerptResponse(request, open(request, attempt), !attempt.summary.end_time);
      });
  routes.AddForAttempt(kOwnApiRoot, "driverLog/download",
                       [open](const Request& request, const OpenAttempt& attempt) {
                         return DownloadResponse(open(request, attempt));
                       });
  if (folder.empty()) return;
  AddDiagnosisRoutes(routes, [open](const Request& request, const OpenAttempt& attempt) {
    try {
      return WithoutSecrets(EndOfDriverLog(open(request, attempt)));
    } catch (const std::runtime_error&) {
      return std::string();  // Its own route says why.
    }
  });
}

}  // namespace afterglow
