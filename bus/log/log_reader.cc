#include "bus/log/log_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "bus/log/decoder.h"
#include "bus/log/file_source.h"
#include "bus/log/names.h"
#include "bus/log/part_source.h"

namespace afterglow {
namespace {

// A chunk's buffer starts at this size and doubles, so that tiny logs stay cheap.
constexpr std::size_t kFirstChunkRoom = 16 << 10;

std::exception_ptr FailureIn(const LogPart& part, const std::runtime_error& error) {
  if (dynamic_cast<const FileError*>(&error) != nullptr) return std::current_exception();
  return std::make_exception_ptr(FileError(fmt::format("{}: {}", part.name, error.what())));
}

}  // namespace

LogReader::LogReader(EventLog log, ReadOptions options) : log_(std::move(log)), options_(options) {
  // No read exceeds a chunk, so only the line that a read continues can be over the limit.
  options_.chunk_bytes =
      std::max<std::size_t>(std::min(options_.chunk_bytes, options_.max_line_bytes), 1);
}

LogReader::LogReader(LogReader&&) noexcept = default;
LogReader& LogReader::operator=(LogReader&&) noexcept = default;
LogReader::~LogReader() = default;

bool LogReader::Next(LineChunk& chunk) {
  assert(!log_.parts.empty());
  while (!failure_ && part_index_ < log_.parts.size()) {
    const bool may_wait = options_.follow && InGrowingPart();
    const std::uint64_t delivered_before = delivered_;
    ReadPart(chunk);
    if (delivered_before == 0 && chunk.text().starts_with(kByteOrderMark)) {
      chunk.buffer.DropFront(kByteOrderMark.size());
    }
    if (!chunk.text().empty()) return true;
    if (may_wait) break;
  }
  if (failure_) std::rethrow_exception(failure_);
  return false;
}

// Leaves in `chunk` what the current part has next, which may be nothing.
void LogReader::ReadPart(LineChunk& chunk) {
  const LogPart& part = log_.parts[part_index_];
  chunk.part_name = part.name;
  chunk.part_index = part_index_;
  chunk.unterminated = false;
  if (held_.size() > options_.chunk_bytes) {
    chunk.buffer = std::move(held_);
  } else {
    // Do not keep for good the memory that one long line needed.
    if (chunk.buffer.capacity() / 4 > options_.chunk_bytes) chunk.buffer = {};
    chunk.buffer.Assign(held_.view());
    held_.Resize(0);
  }
  whole_ = 0;
  try {
    if (!source_) source_ = std::make_unique<PartSource>(part);
    if (Fill(chunk.buffer) || (options_.follow && InGrowingPart())) {
      HoldBackUnfinishedLine(chunk.buffer);
    } else {
      FinishPart(chunk);
    }
  } catch (const std::runtime_error& error) {
    failure_ = FailureIn(part, error);
    chunk.buffer.Resize(whole_);
  }
}

bool LogReader::Fill(ByteBuffer& buffer) {
  // Stopping a little short leaves room to decode every block in place.
  const std::size_t enough = options_.chunk_bytes - options_.chunk_bytes / 4;
  while (whole_ == 0 || buffer.size() < enough) {
    const std::size_t size = buffer.size();
    const std::size_t wanted = options_.chunk_bytes - (size < enough ? size : 0);
    const std::size_t room = std::max({buffer.capacity() - size, size, kFirstChunkRoom});
    const std::size_t count = source_->Read(buffer.Room(std::min(wanted, room)));
    if (count > 0) {
      buffer.Resize(size + count);
      // Archives in files were opened when they were found; this one came through a pipe.
      if (delivered_ + size == 0 && StartsArchive(buffer.view())) {
        throw std::runtime_error("a zip or tar file cannot be read as a stream; save it to a file");
      }
      FindLineEnds(buffer, size);
    } else if (!source_->IsOpenStream()) {
      return false;
    } else if (whole_ > 0) {
      break;
    } else {
      source_->Wait();
    }
  }
  return true;
}

// Advances `whole_` over the lines that the bytes after `from` complete.
void LogReader::FindLineEnds(ByteBuffer& buffer, std::size_t from) {
  if (from > whole_) --from;  // The last byte may be a '\r' that was left undecided.
  ReplaceLoneCarriageReturns(buffer.span().subspan(from));
  const std::string_view fresh = buffer.view().substr(from);
  if (buffer.size() - whole_ > options_.max_line_bytes) {
    const std::size_t line_end = from + std::min(fresh.find_first_of("\r\n"), fresh.size());
    if (line_end - whole_ > options_.max_line_bytes) {
      throw std::runtime_error(
          fmt::format("the line at byte {} of the text is longer than the limit of {} bytes, "
                      "which --max-line-size raises",
                      delivered_ + whole_, options_.max_line_bytes));
    }
  }
  if (const std::size_t whole = WholeLinesSize(fresh)) whole_ = from + whole;
}

void LogReader::HoldBackUnfinishedLine(ByteBuffer& buffer) {
  if (whole_ == 0 && buffer.size() > options_.chunk_bytes) {
    held_ = std::move(buffer);
    return;
  }
  held_.Assign(buffer.view().substr(whole_));
  buffer.Resize(whole_);
  delivered_ += whole_;
}

void LogReader::FinishPart(LineChunk& chunk) {
  if (chunk.text().ends_with('\r')) {
    chunk.buffer.span().back() = '\n';
    whole_ = chunk.buffer.size();
  }
  if (source_->IsCut() && !InGrowingPart()) {
    throw std::runtime_error(
        fmt::format("cut short at byte {}, inside compressed data", source_->offset()));
  }
  chunk.unterminated = whole_ < chunk.buffer.size();
  finished_bytes_ += source_->offset();
  source_.reset();
  delivered_ = 0;
  ++part_index_;
}

bool LogReader::InGrowingPart() const {
  return log_.in_progress && part_index_ + 1 == log_.parts.size();
}

bool LogReader::Update(EventLog newer) {
  if (newer.fingerprint == log_.fingerprint) return true;
  if (failure_ || newer.parts.size() < log_.parts.size()) return false;
  for (std::size_t i = 0; i < log_.parts.size(); ++i) {
    const LogPart& before = log_.parts[i];
    const LogPart& after = newer.parts[i];
    if (WithoutInProgress(before.name) != WithoutInProgress(after.name)) return false;
    const bool untouched =
        before.size == after.size && before.file.modified_ms == after.file.modified_ms;
    if (i < part_index_ && !untouched) return false;
  }
  try {
    if (source_ && !source_->ContinueIn(newer.parts[part_index_])) return false;
  } catch (const std::runtime_error& error) {
    std::rethrow_exception(FailureIn(newer.parts[part_index_], error));
  }
  log_ = std::move(newer);
  return true;
}

ReadProgress LogReader::progress() const {
  return {finished_bytes_ + (source_ ? source_->offset() : 0), log_.size};
}

namespace {

// ReadLastLines(): finding a place near the end of a file from which it decodes.

struct TextEnd {
  std::string text;
  bool complete = true;  // Nothing came before it.
};

// The last `bytes` that `stored` decodes to; nullopt if it does not decode to its end.
std::optional<TextEnd> DecodeToEnd(const Codec& codec, std::string_view stored, std::size_t bytes,
                                   bool may_be_cut) {
  constexpr std::size_t kStep = 64 << 10;
  MemorySource source(stored);
  BufferedSource input(source);
  const std::unique_ptr<ByteSource> decoder = codec.new_decoder(input);
  ByteBuffer text;
  std::uint64_t total = 0;
  try {
    while (const std::size_t count = decoder->Read(text.Room(kStep))) {
      total += count;
      text.Resize(text.size() + count);
      if (text.size() / 2 > bytes) text.DropFront(text.size() - bytes);
    }
  } catch (const std::runtime_error&) {
    return std::nullopt;  // Most likely no block started there after all.
  }
  if (decoder->IsCut() && (!may_be_cut || total == 0)) return std::nullopt;
  text.DropFront(text.size() - std::min(text.size(), bytes));
  return TextEnd{std::string(text.view()), total <= bytes};
}

// Decodes from the first true start of a block in `window`.
std::optional<TextEnd> Resynchronise(const Codec& codec, std::string_view window, std::size_t bytes,
                                     bool may_be_cut) {
  constexpr int kAttempts = 4;  // False starts are rare; damage would fail them all.
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::size_t start = codec.find_start(window);
    if (start == std::string_view::npos) break;
    if (auto end = DecodeToEnd(codec, window.substr(start), bytes, may_be_cut)) return end;
    window.remove_prefix(start + 1);
  }
  return std::nullopt;
}

std::optional<TextEnd> ReadTextEnd(FileSource& file, std::size_t bytes, bool may_be_cut) {
  constexpr std::uint64_t kFirstWindow = 8 << 10;
  constexpr std::uint64_t kLastWindow = 2 << 20;
  const Codec* codec = FindCodec(file.ReadRange(0, kLongestMagic));
  const auto read_last = [&](std::uint64_t count) {
    count = std::min(count, file.size());
    return file.ReadRange(file.size() - count, count);
  };
  if (codec == nullptr) return TextEnd{read_last(bytes), file.size() <= bytes};
  if (codec->find_start == nullptr) return std::nullopt;

  for (std::uint64_t window = kFirstWindow;; window *= 4) {
    if (window >= file.size()) return DecodeToEnd(*codec, read_last(window), bytes, may_be_cut);
    std::optional<TextEnd> end = Resynchronise(*codec, read_last(window), bytes, may_be_cut);
    if (window >= kLastWindow || (end && !end->complete)) {
      if (end) end->complete = false;
      return end;
    }
  }
}

}  // namespace

std::optional<std::string> ReadLastLines(const EventLog& log, std::size_t bytes) {
  const LogPart& part = log.parts.back();
  if (log.IsStream() || !part.members.empty()) return std::nullopt;
  FileSource file(part.file);
  std::optional<TextEnd> end;
  try {
    end = ReadTextEnd(file, bytes, log.in_progress);
  } catch (const std::runtime_error& error) {
    throw FileError(part.name + ": " + error.what());
  }
  if (!end) return std::nullopt;

  std::string& text = end->text;
  // A finished log's last line needs no line end.
  if (text.ends_with('\r') || (!log.in_progress && !text.empty() && !text.ends_with('\n'))) {
    text += '\n';
  }
  ReplaceLoneCarriageReturns(text);
  text.resize(WholeLinesSize(text));
  if (!end->complete) text.erase(0, text.find('\n') + 1);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return std::move(text);
}

}  // namespace afterglow
