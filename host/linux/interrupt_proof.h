// Proves the CPU's interrupt event against /proc/interrupts. Intel no longer lists that event, and a
// hypervisor may count its own interrupts there, or none.
#pragma once

#include <chrono>
#include <functional>

#include "kernel/core/base/result.h"

namespace barecount::under_linux {

// What one spin in user mode gave.
struct InterruptTrial {
  int64_t counted;  // By the event.
  // By /proc/interrupts: from before the event's first reading until after its last, and during the spin.
  int64_t around, during;
  double share;  // Of the spin's time, in which the task had its core.
};

struct InterruptProof {
  Status status;
  bool stands_still = false;  // Enough interrupts came, and it counted none.
};

InterruptProof prove_interrupt_event(
    const std::function<Result<InterruptTrial>(std::chrono::milliseconds)>& spin);

}  // namespace barecount::under_linux
