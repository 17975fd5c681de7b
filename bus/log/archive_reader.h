#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "bus/log/byte_source.h"
#include "bus/log/decoder.h"
#include "bus/log/file_source.h"

struct archive;

namespace afterglow {

// This many decoded bytes show whether a file is an archive.
inline constexpr std::size_t kArchiveHeadSize = 512;

bool StartsArchive(std::string_view head);

// Walks through a zip or tar archive without unpacking it to disk. Read() gives the stored bytes
// of the current member. Private to bus/log.
class ArchiveReader : public ByteSource {
 public:
  struct Member {
    std::string path;
    std::size_t position = 0;           // Among the archive's regular files.
    std::optional<std::uint64_t> size;  // A zip read as a stream tells only afterwards.
  };

  // Reads a file, which may be compressed as a whole, as in ".tar.gz".
  explicit ArchiveReader(const FileInfo& file);
  // Reads bytes that are already decoded. The source must outlive this.
  explicit ArchiveReader(ByteSource& source);

  // Moves to the next regular file; nullopt once the archive has ended as it should.
  std::optional<Member> NextMember();

  std::size_t Read(std::span<char> out) override;

  // How much of the current member was read.
  std::uint64_t member_offset() const { return member_offset_; }

 private:
  void Open(bool seekable);
  std::string_view ReadInput();
  [[noreturn]] void Fail() const;

  std::optional<FileSource> file_;
  std::optional<Decoder> decoder_;
  ByteSource* source_ = nullptr;
  ByteBuffer input_;
  std::string input_failure_;  // An exception cannot pass through the library.
  std::unique_ptr<archive, int (*)(archive*)> archive_{nullptr, nullptr};

  std::size_t members_seen_ = 0;
  std::string_view block_;  // Unread bytes of the member, in the library's buffer.
  std::uint64_t member_offset_ = 0;
  bool member_ended_ = false;
};

}  // namespace afterglow
