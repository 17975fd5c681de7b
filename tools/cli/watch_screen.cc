#include "tools/cli/watch_screen.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "store/model/clock.h"
#include "tools/cli/terminal.h"
#include "tools/cli/watch_drawing.h"

namespace afterglow {

WatchScreen::WatchScreen(const StatusTracker& tracker)
    : tracker_(tracker),
      narrator_(tracker, /*tells_progress=*/!TerminalWidth(STDOUT_FILENO)),
      grew_at_(SystemClock().Now()) {}

void WatchScreen::OnEvent(const Event& event) {
  if (const std::optional<std::string> line = narrator_.Tell(event)) untold_ += *line + "\n";
}

void WatchScreen::OnTick() {
  if (failed_) return;
  try {
    Show(/*with_panel=*/true);
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    failed_ = true;
  }
}

void WatchScreen::CheckOutput() const {
  if (failed_) std::rethrow_exception(failure_);
}

void WatchScreen::Close() {
  CheckOutput();
  Show(/*with_panel=*/false);
}

void WatchScreen::Show(bool with_panel) {
  const std::optional<std::size_t> width = TerminalWidth(STDOUT_FILENO);
  std::vector<std::string> panel;
  if (width && with_panel) {
    const Millis silence = std::max<Millis>(SystemClock().Now() - grew_at_, 0);
    // Some terminals wrap as soon as the last cell is filled. One row is left for the cursor, and
    // one for the gap above.
    const std::size_t height =
        std::max<std::size_t>(TerminalHeight(STDOUT_FILENO).value_or(0), 2) - 2;
    panel = DrawPanel(tracker_, WrappingAdd(tracker_.Application().last_event_time, silence),
                      *width - 1, height);
    if (!panel.empty()) panel.insert(panel.begin(), "");
  }
  if (untold_.empty() && panel == panel_) return;
  std::string text = ErasePanel(width.value_or(1)) + untold_;
  for (const std::string& line : panel) text += line + "\n";
  untold_.clear();
  panel_ = std::move(panel);
  Print(text);
  FlushOutput();
}

// A terminal that has become narrower has wrapped the old lines.
std::string WatchScreen::ErasePanel(std::size_t width) const {
  std::size_t rows = 0;
  for (const std::string& line : panel_)
    rows += std::max<std::size_t>((DisplayWidth(line) + width - 1) / width, 1);
  return rows == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", rows);
}

}  // namespace afterglow
