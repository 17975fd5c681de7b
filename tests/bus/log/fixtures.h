#pragma once

// Shorthands for reading logs back.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "bus/log/log_reader.h"
#include "tests/support/archives.h"
#include "tests/support/encoders.h"
#include "tests/support/files.h"

namespace afterglow {

inline std::string EventLine(int id) {
  return fmt::format("{{\"Event\":\"SparkListenerJobEnd\",\"Job ID\":{},\"é\":1}}\n", id);
}

inline EventLog OnlyCandidate(const std::string& location) {
  return ListCandidates(location).logs.at(0);
}

struct TextRead {
  std::string text;
  std::string error;
  bool unterminated = false;
};

inline TextRead Drain(LogReader& reader) {
  TextRead reading;
  LineChunk chunk;
  try {
    while (reader.Next(chunk)) {
      EXPECT_NE(chunk.text().ends_with('\n'), chunk.unterminated);
      reading.text += chunk.text();
      reading.unterminated = chunk.unterminated;
    }
  } catch (const FileError& error) {
    reading.error = error.what();
  }
  return reading;
}

inline TextRead ReadLog(const EventLog& log, ReadOptions options = {}) {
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

  TextRead ReadBytes(const std::string& name, std::string_view bytes, ReadOptions options = {}) {
    return ReadLog(OnlyCandidate(Write(name, bytes)), options);
  }

 private:
  TempDir dir_;
};

}  // namespace afterglow
