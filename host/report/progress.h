// What a long run is doing, on standard error. A short run shows nothing.
#pragma once

#include <string>

#include "host/system/deadline.h"
#include "kernel/core/results/records.h"

namespace barecount {

class Progress {
 public:
  ~Progress() { erase(); }

  void update(const ProgressRecord& progress);
  const std::string& activity() const { return activity_; }

  // Call about once a second. A terminal gets one line that changes, and a file a line now and then.
  void show();
  // Call before any other output.
  void erase();

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0, visible_ = false;
  Clock::time_point started_ = Clock::now(), due_ = started_ + std::chrono::seconds{on_terminal_ ? 1 : 5};
  std::string activity_ = "booting";
};

}  // namespace barecount
