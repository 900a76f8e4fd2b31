#include "host/report/progress.h"

#include <fmt/core.h>

#include <cstdio>

#include "host/system/terminal.h"

namespace barecount {

using namespace std::chrono_literals;

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0), due_(started_ + (on_terminal_ ? 1s : 5s)) {}

void Progress::update(const Record& progress) {
  if (const std::optional<int64_t> steps = progress.number("steps")) {
    activity_ = fmt::format("{}, single-stepping: {}", progress.text("benchmark"), counted(*steps, "step"));
    return;
  }
  activity_ =
      fmt::format("{}, pass {} of {}, sample {} of {}", progress.text("benchmark"), progress.text("pass"),
                  progress.text("passes"), progress.text("sample"), progress.text("samples"));
}

void Progress::show() {
  const Clock::time_point now = Clock::now();
  if (now < due_) return;
  due_ = now + (on_terminal_ ? 200ms : 10s);
  const std::string line = fmt::format("[{} s] {}", (now - started_) / 1s, activity_);
  if (!on_terminal_) return tell(line);
  // With wrapping off, since a carriage return goes back over one row only.
  std::fputs(fmt::format("\r\x1B[K\x1B[?7l{}\x1B[?7h", harmless(line)).c_str(), stderr);
  visible_ = true;
}

void Progress::erase() {
  if (std::exchange(visible_, false)) std::fputs("\r\x1B[K", stderr);
}

}  // namespace barecount
