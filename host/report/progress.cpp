#include "host/report/progress.h"

#include <fmt/core.h>

#include <cstdio>

#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount {

using namespace std::chrono_literals;

void Progress::update(const ProgressRecord& progress) {
  activity_ = progress.benchmark;
  activity_ += progress.steps
                   ? ", single-stepping: " + counted(static_cast<int64_t>(*progress.steps), "step")
                   : wrap_if_nonempty(", pass ", progress.pass) + wrap_if_nonempty(" of ", progress.passes) +
                         wrap_if_nonempty(", sample ", progress.sample) +
                         wrap_if_nonempty(" of ", progress.samples);
}

void Progress::show() {
  const Clock::time_point now = Clock::now();
  if (now < due_) return;
  due_ = now + (on_terminal_ ? 200ms : 10s);
  const std::string line = fmt::format("[{} s] {}", (now - started_) / 1s, activity_);
  if (!on_terminal_) return tell(line);
  // With wrapping off, since a carriage return goes back over one row only.
  std::fputs(fmt::format("\r\x1B[K\x1B[?7l{}\x1B[?7h", escape_for_terminal(line)).c_str(), stderr);
  visible_ = true;
}

void Progress::erase() {
  if (std::exchange(visible_, false)) std::fputs("\r\x1B[K", stderr);
}

}  // namespace barecount
