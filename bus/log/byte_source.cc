#include "bus/log/byte_source.h"

#include <algorithm>

namespace afterglow {

std::string_view BufferedSource::Peek(std::size_t count) {
  // Reads start small, for those who want only the head of a file.
  constexpr std::uint64_t kFirstRead = 4 << 10;
  constexpr std::uint64_t kLargestRead = 64 << 10;
  while (buffer_.size() - start_ < count) {
    buffer_.DropFront(std::exchange(start_, 0));
    const std::size_t step = std::clamp(offset_ + buffer_.size(), kFirstRead, kLargestRead);
    const std::size_t read = source_.Read(buffer_.Room(step));
    if (read == 0) break;
    buffer_.Resize(buffer_.size() + read);
  }
  return buffer_.view().substr(start_);
}

void BufferedSource::Consume(std::size_t count) {
  start_ += count;
  offset_ += count;
}

std::size_t BufferedSource::Read(std::span<char> out) {
  if (!has_unread()) {
    const std::size_t count = source_.Read(out);
    offset_ += count;
    return count;
  }
  std::string_view unread = buffer_.view().substr(start_);
  const std::size_t count = TakeBytes(unread, out);
  Consume(count);
  return count;
}

std::size_t TakeBytes(std::string_view& bytes, std::span<char> out) {
  const std::size_t count = bytes.copy(out.data(), out.size());
  bytes.remove_prefix(count);
  return count;
}

}  // namespace afterglow
