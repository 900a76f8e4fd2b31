// What the measuring code tells the rest of the kernel between passes, outside any window.
#pragma once

#include <optional>

#include "kernel/core/base/result.h"
#include "kernel/machine/report/facts.h"

namespace barecount {

class PassGuard {
 public:
  // Comes before the PMU is programmed. A failure is the reason to skip this pass.
  virtual std::optional<Failure> before_pass(const ProgressPoint& /*pass*/) { return std::nullopt; }

 protected:
  ~PassGuard() = default;
};

}  // namespace barecount
