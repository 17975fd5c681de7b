#include "store/model/error_text.h"

#include <algorithm>
#include <utility>

namespace afterglow {
namespace {

constexpr std::size_t kMostErrorBytes = 300;
constexpr auto kNowhere = std::string_view::npos;

bool IsErrorDigit(char c) { return c >= '0' && c <= '9'; }
bool IsErrorCapital(char c) { return c >= 'A' && c <= 'Z'; }
bool IsErrorWordChar(char c) {
  return IsErrorDigit(c) || IsErrorCapital(c) || (c >= 'a' && c <= 'z');
}

std::string_view WithoutBlanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t start = text.find_first_not_of(kBlanks);
  if (start == kNowhere) return {};
  return text.substr(start, text.find_last_not_of(kBlanks) + 1 - start);
}

std::string_view TakeErrorLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

// Moves past the `marker` found at `at`, if it was found.
bool SkipPast(std::string_view& text, std::string_view marker, std::size_t at) {
  if (at != kNowhere) text.remove_prefix(at + marker.size());
  return at != kNowhere;
}
bool SkipPastFirst(std::string_view& text, std::string_view marker) {
  return SkipPast(text, marker, text.find(marker));
}
bool SkipPastLast(std::string_view& text, std::string_view marker) {
  return SkipPast(text, marker, text.rfind(marker));
}

// Cuts between characters, never inside one.
std::string BoundedError(std::string_view text) {
  if (text.size() <= kMostErrorBytes) return std::string(text);
  std::size_t size = kMostErrorBytes - 3;
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) --size;
  return std::string(text.substr(0, size)) + "...";
}

bool NamesErrorType(std::string_view word) {
  const auto fits = [](char c) { return IsErrorWordChar(c) || c == '.' || c == '_' || c == '$'; };
  if (word.empty() || !std::ranges::all_of(word, fits)) return false;
  const std::size_t dot = word.rfind('.');
  return word.ends_with("Error") || word.ends_with("Exception") ||
         (dot != kNowhere && dot + 1 < word.size() && IsErrorCapital(word[dot + 1]));
}

// Reads "Type: message". Where wrappers repeat their cause, as in "A: B: message", B counts.
RootError ErrorOnFirstLine(std::string_view text, bool starts_with_type = false) {
  text = WithoutBlanks(text);
  std::string_view line = WithoutBlanks(TakeErrorLine(text));
  std::string_view type;
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find(':'));
    const bool trusted = std::exchange(starts_with_type, false) && word.find(' ') == kNowhere;
    if (!trusted && !NamesErrorType(word)) break;
    type = word;
    line = WithoutBlanks(line.substr(std::min(line.size(), word.size() + 1)));
  }
  if (line.empty()) {  // Some messages begin on the next line.
    line = WithoutBlanks(TakeErrorLine(text));
    if (line.starts_with("at ") || line.ends_with(')')) line = {};
  }
  return {BoundedError(type), BoundedError(line)};
}

// Takes the error of a task out of the scheduler's words about its stage.
std::string_view WithoutSchedulerWords(std::string_view text) {
  text = text.substr(0, text.find("\nDriver stacktrace:"));
  SkipPastFirst(text, "Job aborted due to stage failure: ");
  if (SkipPastFirst(text, "most recent failure: Lost task ")) SkipPastFirst(text, "): ");
  if (SkipPastFirst(text, "Most recent failure reason:")) return WithoutBlanks(text);
  return text;
}

}  // namespace

std::string RootError::Text() const {
  return BoundedError(type.empty() || message.empty() ? type + message : type + ": " + message);
}

RootError RootErrorOf(std::string_view text) {
  text = WithoutSchedulerWords(text);
  if (constexpr std::string_view kLost = "ExecutorLostFailure"; text.starts_with(kLost)) {
    if (!SkipPastFirst(text, " Reason: ")) text.remove_prefix(kLost.size());
    text = WithoutBlanks(text);
    return {std::string(kLost), BoundedError(WithoutBlanks(TakeErrorLine(text)))};
  }
  if (text.starts_with("FetchFailed(")) {
    SkipPastFirst(text, "message=");
    SkipPastLast(text, "\nCaused by: ");
    return {"FetchFailed", ErrorOnFirstLine(text).Text()};
  }
  SkipPastLast(text, "\nCaused by: ");
  // Python prints a cause before its effects, and names the error below the indented frames.
  if (std::string_view rest = text; SkipPastFirst(rest, "Traceback (most recent call last):")) {
    while (!rest.empty()) {
      const std::string_view line = TakeErrorLine(rest);
      if (WithoutBlanks(line).empty() || line[0] == ' ' || line[0] == '\t') continue;
      return ErrorOnFirstLine(line, true);
    }
  }
  return ErrorOnFirstLine(text);
}

bool IsCancellation(const RootError& error) {
  const std::string_view message = error.message;
  const bool of_scheduler = message.starts_with("Job ") || message.starts_with("Stage ");
  return (of_scheduler && message.find(" cancelled") != kNowhere) ||
         message.starts_with("[SPARK_JOB_CANCELLED]") || IsShutdown(error) ||
         error.type.ends_with("InterruptedException") ||
         error.type.ends_with("TaskKilledException");
}

bool IsShutdown(const RootError& error) {
  return error.message.find("because SparkContext was shut down") != kNowhere;
}

std::string SignatureOf(const RootError& error) {
  std::string signature = error.type + ':';
  const std::string& text = error.message;
  for (auto next = text.begin(); next != text.end();) {
    const auto end = std::max(std::find_if_not(next, text.end(), IsErrorWordChar), next + 1);
    if (std::any_of(next, end, IsErrorDigit)) {
      signature += '#';
    } else {
      signature.append(next, end);
    }
    next = end;
  }
  return signature;
}

}  // namespace afterglow
