// The input is the text of a log. Its events are decoded in both ways, recorded, and asked about.

#include <random>
#include <set>

#include "tests/fuzz/requests.h"
#include "tests/fuzz/sample_logs.h"

// Weak, because the replay has no libFuzzer.
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size,
                                                      std::size_t max_size);

namespace afterglow {
namespace {

void CheckShortcut(std::string_view log) {
  EventDecoder with(EventDecoder::Shortcut::kOn);
  EventDecoder without(EventDecoder::Shortcut::kOff);
  EventBatch fast;
  EventBatch slow;
  for (const std::string_view line : LinesOf(log)) {
    // With no room to spare, so that AddressSanitizer sees a read past the end.
    const std::vector<char> alone(line.begin(), line.end());
    fast.Clear();
    slow.Clear();
    with.Decode({alone.data(), alone.size()}, fast);
    without.Decode({alone.data(), alone.size()}, slow);
    bool same = fast.size() == slow.size();
    for (std::size_t i = 0; same && i < fast.size(); ++i) same = fast[i] == slow[i];
    Promise(same, "the task shortcut agrees with the general decoder", line);
  }
}

void CheckRecording(std::string_view log) {
  RecordedLog history(log);
  history.TakeSnapshot()->Scan("", kv::Order::kAscending, [](auto key, auto value) {
    CheckRecord(key, value);
    return true;
  });
  static RecordedLog none("");
  static const FakeClock clock;
  static const Api api(none, clock);
  static const std::vector<std::string> targets = RequestsAboutApp();
  for (const std::string& target : targets) CheckAnswer(api.GetFrom(history, target), target);
}

// Most changes of a byte only break the JSON. These keep it whole, and so reach the listeners.
void ChangeValueOrLine(std::string& log, std::minstd_rand& random) {
  constexpr std::string_view kValues[] = {"0",
                                          "1",
                                          "2",
                                          "-1",
                                          "1e300",
                                          "null",
                                          "9223372036854775807",
                                          "2147483647",
                                          "-2147483648",
                                          R"("NaN")",
                                          "true",
                                          "false",
                                          "[]",
                                          "-9223372036854775808",
                                          R"("")",
                                          R"("driver")",
                                          R"("1")",
                                          "{}",
                                          "0.5",
                                          "4611686018427387904"};
  if (random() % 4 != 0) {
    const std::size_t colon = log.find("\":", random() % log.size());
    if (colon == std::string::npos) return;
    const std::size_t start = colon + 2;
    const std::string old = log.substr(start, log.find_first_of(",}[{", start) - start);
    if (old.empty()) return;
    log.replace(start, old.size(), kValues[random() % std::size(kValues)]);
    return;
  }
  const std::vector<std::string_view> lines = LinesOf(log);
  const auto any_start = [&] { return lines[random() % lines.size()].data() - log.data(); };
  const std::size_t from = any_start();
  const std::size_t to = any_start();
  const std::string line = log.substr(from, log.find('\n', from) - from) + '\n';
  if (random() % 2 == 0) {
    log.insert(to, line);
  } else {
    log.erase(from, line.size());
  }
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = SampleLogs(1);
  std::set<std::string> types;
  for (const std::string& log : std::vector(seeds)) {
    for (const std::string_view line : LinesOf(log)) {
      if (types.insert(StringAfter(line, R"("Event":")")).second) seeds.emplace_back(line);
    }
  }
  return seeds;
}

}  // namespace afterglow

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string log(afterglow::InputText(data, size));
  for (auto count = 1 + random() % 8; count > 0 && !log.empty(); --count) {
    afterglow::ChangeValueOrLine(log, random);
  }
  return log.copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  afterglow::CheckShortcut(afterglow::InputText(data, size));
  afterglow::CheckRecording(afterglow::InputText(data, size));
  return 0;
}
