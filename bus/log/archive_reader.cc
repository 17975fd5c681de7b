#include "bus/log/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <new>

namespace afterglow {
namespace {

// The library converts names to the thread's locale, and loses those that do not fit it.
int ReadHeaderAsUtf8(archive* reader, archive_entry** entry, std::string& path) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  const int status = archive_read_next_header(reader, entry);
  const bool read = status == ARCHIVE_OK || status == ARCHIVE_WARN;
  const char* name = read ? archive_entry_pathname(*entry) : nullptr;
  uselocale(previous);
  path = name != nullptr ? name : "(unnamed)";
  return read ? ARCHIVE_OK : status;
}

}  // namespace

bool StartsArchive(std::string_view head) {
  constexpr std::size_t kTarMagicOffset = 257;
  const std::string_view tar = head.substr(std::min(head.size(), kTarMagicOffset), 7);
  return head.starts_with("PK\3\4") || tar == "ustar  " ||
         tar.starts_with(std::string_view("ustar\0", 6));
}

ArchiveReader::ArchiveReader(const FileInfo& file) : file_(std::in_place, file) {
  const bool seekable = StartsArchive(file_->ReadRange(0, kArchiveHeadSize));
  file_->Seek(0);
  source_ = seekable ? static_cast<ByteSource*>(&*file_) : &decoder_.emplace(*file_);
  Open(seekable);
}

ArchiveReader::ArchiveReader(ByteSource& source) : source_(&source) { Open(false); }

void ArchiveReader::Open(bool seekable) {
  archive_ = {archive_read_new(), archive_read_free};
  archive* reader = archive_.get();
  if (reader == nullptr) throw std::bad_alloc();
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip(reader);
  archive_read_set_callback_data(reader, this);
  archive_read_set_read_callback(reader, [](archive*, void* self, const void** data) -> la_ssize_t {
    auto& me = *static_cast<ArchiveReader*>(self);
    try {
      const std::string_view bytes = me.ReadInput();
      *data = bytes.data();
      return static_cast<la_ssize_t>(bytes.size());
    } catch (const std::exception& error) {
      me.input_failure_ = error.what();
      return ARCHIVE_FATAL;
    }
  });
  if (seekable) {
    archive_read_set_seek_callback(reader, [](archive*, void* self, la_int64_t to, int whence) {
      FileSource& file = *static_cast<ArchiveReader*>(self)->file_;
      if (whence == SEEK_CUR) to += static_cast<la_int64_t>(file.offset());
      if (whence == SEEK_END) to += static_cast<la_int64_t>(file.size());
      // Stopping at the end lets the library notice a member that is cut short.
      to = std::clamp<la_int64_t>(to, 0, static_cast<la_int64_t>(file.size()));
      file.Seek(to);
      return to;
    });
  }
  if (archive_read_open1(reader) != ARCHIVE_OK) Fail();
}

std::string_view ArchiveReader::ReadInput() {
  const std::span<char> room = input_.Room(64 << 10);
  const std::size_t count = source_->Read(room);
  if (count == 0 && source_->IsCut()) throw std::runtime_error("the zip or tar file is cut short");
  return {room.data(), count};
}

std::optional<ArchiveReader::Member> ArchiveReader::NextMember() {
  block_ = {};
  member_offset_ = 0;
  member_ended_ = false;
  while (true) {
    archive_entry* entry = nullptr;
    Member member;
    const int status = ReadHeaderAsUtf8(archive_.get(), &entry, member.path);
    if (status == ARCHIVE_EOF && input_failure_.empty()) break;
    if (status != ARCHIVE_OK) Fail();
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    member.position = members_seen_++;
    if (archive_entry_size_is_set(entry) != 0) member.size = archive_entry_size(entry);
    return member;
  }
  // The checksum of a gzip around the archive comes last.
  const bool seekable = file_ && !decoder_;
  while (!seekable && !ReadInput().empty()) continue;
  return std::nullopt;
}

std::size_t ArchiveReader::Read(std::span<char> out) {
  while (block_.empty() && !member_ended_) {
    const void* data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &data, &size, &offset);
    member_ended_ = status == ARCHIVE_EOF;
    if (status != ARCHIVE_OK && !member_ended_) Fail();  // A wrong checksum is only a warning.
    if (!member_ended_) block_ = {static_cast<const char*>(data), size};
  }
  const std::size_t count = TakeBytes(block_, out);
  member_offset_ += count;
  return count;
}

void ArchiveReader::Fail() const {
  if (!input_failure_.empty()) throw std::runtime_error(input_failure_);
  const char* message = archive_error_string(archive_.get());
  std::string_view cause = message != nullptr ? message : "it is cut short or damaged";
  if (cause.ends_with('\n')) cause.remove_suffix(1);
  throw std::runtime_error(fmt::format("cannot unpack near byte {} of the zip or tar file: {}",
                                       archive_filter_bytes(archive_.get(), 0), cause));
}

}  // namespace afterglow
