// The input is a sealed file. Whatever its damage, what is sound in it is saved, and seals into a
// sound file again.

#include <set>

#include "store/archive/copy.h"
#include "store/base/text.h"
#include "tests/fuzz/sample_logs.h"

namespace afterglow {
namespace {

std::filesystem::path FreshFile(const std::string& name) {
  static const TempDir folder;
  std::filesystem::remove(folder / name);  // Truncating would make ext4 wait for the disk.
  return folder / name;
}

std::set<std::string> JobsAndStagesOf(const Copy& copy) {
  std::set<std::string> records;
  for (const char tag : {kTag<JobData>, kTag<StageData>, kTag<TaskBlock>}) {
    copy.records->Scan({&tag, 1}, kv::Order::kAscending, [&](auto key, auto value) {
      records.insert(std::string(key).append(value));
      return true;
    });
  }
  return records;
}

struct Sample {
  std::string file;
  std::set<std::string> records;
};

const Sample& SealedSample() {
  static const Sample sample = [] {
    const Copy copy{{.app_id = "app"}, RecordedLog(SampleLogs(1).at(0)).TakeSnapshot()};
    const std::filesystem::path path = FreshFile("sample");
    Seal(copy, path);
    return Sample{ReadFile(path), JobsAndStagesOf(copy)};
  }();
  return sample;
}

void CheckSealedFile(std::string_view bytes) {
  const std::filesystem::path path = FreshFile("app.0123456789abcdef.ldb");
  WriteFile(path, bytes);
  const AttemptSummary listed{.app_id = "app"};
  const Copy saved = ReadCopy(path, Scrutiny::kRecords, &listed);
  const std::set<std::string> records = JobsAndStagesOf(saved);
  Promise(saved.salvaged, "a file that does not fit its name is known to be damaged");
  Promise(bytes != SealedSample().file || records == SealedSample().records,
          "all that is sound is saved");

  const std::filesystem::path built = FreshFile("built");
  const std::filesystem::path named = built.parent_path() / BaseName(Seal(saved, built));
  std::filesystem::rename(built, named);
  const Copy again = ReadCopy(named, Scrutiny::kRecords);
  Promise(!again.salvaged && JobsAndStagesOf(again) == records, "what is saved can be sealed");
  std::filesystem::remove(named);
}

}  // namespace

std::vector<std::string> Seeds() {
  const std::string& whole = SealedSample().file;
  return {whole, whole.substr(0, whole.size() / 2), whole.substr(0, whole.size() - 50), ""};
}

}  // namespace afterglow

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  afterglow::CheckSealedFile(afterglow::InputText(data, size));
  return 0;
}
