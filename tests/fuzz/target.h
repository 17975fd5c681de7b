#pragma once

// What a fuzz target defines. It is linked with libFuzzer, or with replay_main.cc as a test.

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace afterglow {

// Sound inputs for the fuzzer to start from.
std::vector<std::string> Seeds();

inline std::string_view InputText(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Ends the process, which is how libFuzzer learns of a finding.
inline void Promise(bool kept, std::string_view promise, std::string_view detail = "") {
  if (kept) return;
  std::cerr << "broken promise: " << promise << '\n' << detail << '\n';
  std::abort();
}

}  // namespace afterglow
