// Runs a target on its seeds, and on each file of the folder that is named, if that exists.

#include "tests/fuzz/target.h"
#include "tests/support/files.h"

namespace {

void Replay(std::string_view input) {
  // With no room to spare, so that AddressSanitizer sees a read past the end.
  const std::vector<std::uint8_t> bytes(input.begin(), input.end());
  LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> seeds = afterglow::Seeds();
  afterglow::Promise(!seeds.empty(), "a target has seeds");
  for (const std::string& seed : seeds) Replay(seed);
  if (argc < 2 || !std::filesystem::exists(argv[1])) return 0;
  for (const auto& finding : std::filesystem::directory_iterator(argv[1])) {
    std::cerr << finding.path() << '\n';
    Replay(afterglow::ReadFile(finding));
  }
}
