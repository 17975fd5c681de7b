// The input is a zip or tar archive. Examining it never throws, and a log that is found in it gives
// whole lines until it ends or fails with a FileError.

#include "tests/support/archives.h"

#include "bus/log/log_reader.h"
#include "tests/fuzz/target.h"
#include "tests/support/encoders.h"
#include "tests/support/files.h"

namespace afterglow {
namespace {

void ReadSome(const EventLog& log) {
  // A few bytes can stand for gigabytes, which are of no use here.
  constexpr int kMostChunks = 8;
  try {
    LogReader reader(log, {.chunk_bytes = 4096, .max_line_bytes = 4096});
    LineChunk chunk;
    for (int i = 0; i < kMostChunks && reader.Next(chunk); ++i)
      Promise(chunk.text().ends_with('\n') != chunk.unterminated, "a chunk is whole lines");
  } catch (const FileError& error) {
    Promise(std::string_view(error.what()).find("/archive") != std::string_view::npos,
            "a failure names the file", error.what());
  }
}

void CheckArchive(std::string_view bytes) {
  static const TempDir folder;
  const std::string file = folder / "archive";
  std::filesystem::remove(file);  // Truncating would make ext4 wait for the disk.
  WriteFile(file, bytes);
  const FoundLogs found = FindLogs(file);
  Promise(!found.logs.empty() || !found.passed_over.empty(), "no file is passed over in silence");
  for (const EventLog& log : found.logs) {
    Promise(log.location.starts_with(file), "a log lies within its archive", log.location);
    ReadSome(log);
  }
}

}  // namespace

std::vector<std::string> Seeds() {
  const std::string start = R"({"Event":"SparkListenerLogStart"})"
                            "\n";
  const NamedFiles files = {{"a/app-1.zstd", Zstd(start + start)},
                            {"eventlog_v2_b/appstatus_b", ""},
                            {"eventlog_v2_b/events_1_b", start},
                            {"eventlog_v2_b/events_2_b", start},
                            {"notes.txt", "hello"}};
  return {Zip(files), Tar(files), Gzip(Tar(files)), Zip({{"inner.zip", Zip(files)}}),
          Tar({{"inner.tar.gz", Gzip(Tar(files))}})};
}

}  // namespace afterglow

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  afterglow::CheckArchive(afterglow::InputText(data, size));
  return 0;
}
