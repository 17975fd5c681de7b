// Before libFuzzer reads its corpus, writes the seeds into the folder that AFTERGLOW_SEEDS names.

#include "tests/fuzz/target.h"
#include "tests/support/files.h"

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* folder = std::getenv("AFTERGLOW_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : afterglow::Seeds()) {
    afterglow::WriteFile(std::filesystem::path(folder) / std::to_string(++number), seed);
  }
  return 0;
}
