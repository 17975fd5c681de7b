#include "tools/cli/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "store/model/format.h"
#include "tools/cli/terminal.h"

namespace afterglow {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr std::size_t kBarCells = 24;

std::string ProgressText(std::uint64_t bytes, std::uint64_t total) {
  if (total == 0) return FormatBytes(static_cast<std::int64_t>(bytes));
  const double share = std::min(1.0, static_cast<double>(bytes) / static_cast<double>(total));
  const std::string filled(static_cast<std::size_t>(share * kBarCells), '=');
  return fmt::format("[{:<{}}] {:3.0f}% of {}", filled, kBarCells, share * 100,
                     FormatBytes(static_cast<std::int64_t>(total)));
}

}  // namespace

void ProgressBar::Update(std::uint64_t bytes, std::uint64_t total, std::string_view label) {
  const SteadyClock::time_point now = SteadyClock::now();
  if (now - last_drawn_ < kRedrawPeriod) return;
  last_drawn_ = now;
  const std::optional<std::size_t> width = TerminalWidth(STDERR_FILENO);
  if (!width) return;
  // Some terminals wrap as soon as the last cell is filled.
  const std::string line =
      Abbreviated(ProgressText(bytes, total) + "  " + Printable(label), *width - 1);
  std::fputs((kEraseLine + line).c_str(), stderr);
  visible_ = true;
}

void ProgressBar::Clear() {
  if (std::exchange(visible_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace afterglow
