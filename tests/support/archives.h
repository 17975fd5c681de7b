#pragma once

// Writers of zip and tar archives.

#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <vector>

namespace afterglow {

using NamedFiles = std::vector<std::pair<std::string, std::string>>;

inline std::string Archive(int (*set_format)(archive*), const NamedFiles& files) {
  std::string out(1 << 20, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  set_format(writer);
  archive_write_open_memory(writer, out.data(), out.size(), &used);
  for (const auto& [name, bytes] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, bytes.size());
    archive_write_header(writer, entry);
    archive_write_data(writer, bytes.data(), bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  out.resize(used);
  return out;
}
inline std::string Zip(const NamedFiles& files) {
  return Archive(archive_write_set_format_zip, files);
}
inline std::string Tar(const NamedFiles& files) {
  return Archive(archive_write_set_format_ustar, files);
}

}  // namespace afterglow
