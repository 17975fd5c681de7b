// ReadLastLines(): finding a place near the end of a file from which it decodes.

#include <algorithm>

#include "bus/log/decoder.h"
#include "bus/log/file_source.h"
#include "bus/log/lines.h"
#include "bus/log/log_reader.h"

namespace afterglow {
namespace {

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
  int attempts_left = 4;  // False starts are rare; damage would fail them all.
  for (; !window.empty() && attempts_left > 0; window.remove_prefix(1)) {
    if (!codec.can_start_at(window)) continue;
    if (auto end = DecodeToEnd(codec, window, bytes, may_be_cut)) return end;
    --attempts_left;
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
  if (codec->can_start_at == nullptr) return std::nullopt;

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
    throw LogError(part.name + ": " + error.what());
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
