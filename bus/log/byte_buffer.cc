#include "bus/log/byte_buffer.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace afterglow {

ByteBuffer& ByteBuffer::operator=(ByteBuffer&& other) noexcept {
  data_ = std::move(other.data_);
  size_ = std::exchange(other.size_, 0);
  capacity_ = std::exchange(other.capacity_, 0);
  return *this;
}

std::span<char> ByteBuffer::Room(std::size_t count) {
  if (count > capacity_ - size_) {
    const std::size_t capacity = std::max(size_ + count, capacity_ + capacity_ / 2);
    // Unlike new, realloc grows a large block without holding two copies of it.
    char* old = data_.release();
    auto* grown = static_cast<char*>(std::realloc(old, capacity + kPadding));
    data_.reset(grown != nullptr ? grown : old);
    if (grown == nullptr) throw std::bad_alloc();
    capacity_ = capacity;
  }
  return {data_.get() + size_, count};
}

void ByteBuffer::Assign(std::string_view bytes) {
  size_ = 0;
  bytes.copy(Room(bytes.size()).data(), bytes.size());
  size_ = bytes.size();
}

void ByteBuffer::DropFront(std::size_t count) {
  if (count == 0) return;
  size_ -= count;
  std::memmove(data_.get(), data_.get() + count, size_);
}

}  // namespace afterglow
