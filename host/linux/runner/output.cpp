#include "host/linux/runner/output.h"

#include <sys/random.h>
#include <termios.h>
#include <unistd.h>

#include <chrono>

namespace barecount::under_linux {

// Early in a boot Linux may have no entropy, and then the clock must do.
uint64_t Output::new_run_id() {
  uint64_t random = 0;
  getrandom(&random, sizeof random, GRND_NONBLOCK);
  return random ^ static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
}

void Output::write(std::string_view text) {
  line_ += text;
  if (!line_.ends_with('\n')) return;
  for (std::string_view rest = line_; !rest.empty();) {
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (written < 0) _exit(1);
    rest.remove_prefix(static_cast<size_t>(written));
  }
  line_.clear();
}

void Output::progress(const ProgressPoint& point) {
  put_frame(*this, run_, 0, point.record());
  // A serial port that is still sending would interrupt the sample.
  tcdrain(STDOUT_FILENO);
}

}  // namespace barecount::under_linux
