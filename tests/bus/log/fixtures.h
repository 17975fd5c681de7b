#pragma once

// Writers for the formats that bus/log reads, and shorthands for reading them back.

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <lz4.h>
#include <lzf.h>
#include <snappy.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <string>
#include <vector>

#include "bus/log/log_reader.h"
#include "tests/support/files.h"

namespace afterglow {

inline std::string BigEndianBytes(std::size_t value, int count) {
  std::string bytes;
  while (count-- > 0) bytes += static_cast<char>(value >> (8 * count));
  return bytes;
}

inline std::string LittleEndianBytes(std::size_t value) {
  std::string bytes = BigEndianBytes(value, 4);
  std::ranges::reverse(bytes);
  return bytes;
}

// Each of these packs its text, under 64 KiB, as one whole stream.
inline std::string Plain(const std::string& text) { return text; }

inline std::string Zstd(const std::string& text) {
  std::string out(ZSTD_compressBound(text.size()), '\0');
  out.resize(ZSTD_compress(out.data(), out.size(), text.data(), text.size(), 1));
  return out;
}

inline std::string Lz4(const std::string& text) {
  std::string out(LZ4_COMPRESSBOUND(text.size()), '\0');
  out.resize(LZ4_compress_default(text.data(), out.data(), text.size(), out.size()));
  return "LZ4Block\x26" + LittleEndianBytes(out.size()) + LittleEndianBytes(text.size()) +
         LittleEndianBytes(XXH32(text.data(), text.size(), 0x9747B28C) & 0x0FFFFFFF) + out +
         "LZ4Block\x16" + std::string(12, '\0');
}

inline std::string Snappy(const std::string& text) {
  std::string out;
  snappy::Compress(text.data(), text.size(), &out);
  return std::string("\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16) + BigEndianBytes(out.size(), 4) + out;
}

inline std::string Lzf(const std::string& text) {
  std::string out(text.size() * 2 + 16, '\0');
  out.resize(lzf_compress(text.data(), text.size(), out.data(), out.size()));
  return "ZV\1" + BigEndianBytes(out.size(), 2) + BigEndianBytes(text.size(), 2) + out;
}

inline std::string Gzip(const std::string& text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string in = text;
  std::string out(deflateBound(&stream, in.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(in.data());
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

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

inline std::string EventLine(int id) {
  return fmt::format("{{\"Event\":\"SparkListenerJobEnd\",\"Job ID\":{},\"é\":1}}\n", id);
}

inline EventLog OnlyCandidate(const std::string& location) {
  return ListCandidates(location).logs.at(0);
}

struct Reading {
  std::string text;
  std::string error;
  bool unterminated = false;
};

inline Reading Drain(LogReader& reader) {
  Reading reading;
  LineChunk chunk;
  try {
    while (reader.Next(chunk)) {
      EXPECT_NE(chunk.text().ends_with('\n'), chunk.unterminated);
      reading.text += chunk.text();
      reading.unterminated = chunk.unterminated;
    }
  } catch (const LogError& error) {
    reading.error = error.what();
  }
  return reading;
}

inline Reading ReadLog(const EventLog& log, ReadOptions options = {}) {
  LogReader reader(log, options);
  return Drain(reader);
}

class LogFolderTest : public testing::Test {
 protected:
  std::string Path(const std::string& name = "") const { return dir_.path() / name; }

  std::string Write(const std::string& name, std::string_view bytes) {
    std::filesystem::remove(Path(name));  // Truncating in place makes some file systems sync.
    WriteFile(Path(name), bytes);
    return Path(name);
  }

  Reading ReadBytes(const std::string& name, std::string_view bytes, ReadOptions options = {}) {
    return ReadLog(OnlyCandidate(Write(name, bytes)), options);
  }

 private:
  TempDir dir_;
};

}  // namespace afterglow
