#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace afterglow {

// Growable bytes that, unlike a std::string's, are not cleared before they are written.
class ByteBuffer {
 public:
  // This many bytes after the contents may always be read.
  static constexpr std::size_t kPadding = 64;

  ByteBuffer() = default;
  ByteBuffer(ByteBuffer&& other) noexcept { *this = std::move(other); }
  ByteBuffer& operator=(ByteBuffer&& other) noexcept;

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  std::string_view view() const { return {data_.get(), size_}; }
  std::span<char> span() { return {data_.get(), size_}; }

  // Room for `count` bytes after the contents, which may move. Resize() then takes them in.
  std::span<char> Room(std::size_t count);

  // Requires size <= capacity().
  void Resize(std::size_t size) { size_ = size; }

  void Assign(std::string_view bytes);
  void DropFront(std::size_t count);

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  std::unique_ptr<char, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace afterglow
