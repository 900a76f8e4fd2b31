// The general counters on which an event counts correctly.
#pragma once

#include "kernel/core/cpu/microarchitecture.h"
#include "kernel/core/events/event.h"

namespace barecount {

inline constexpr CounterMask kGeneralCounters = 0xFFFF'FFFF;

CounterMask intel_constraint(Uarch uarch, uint64_t code);
CounterMask family_15h_constraint(uint64_t code);

}  // namespace barecount
