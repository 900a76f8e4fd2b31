// The general counters on which an event counts correctly, and the second register that it needs, for the
// codes that a core's event table does not list.
#pragma once

#include "kernel/core/cpu/microarchitecture.h"
#include "kernel/core/events/event.h"

namespace barecount {

CounterMask intel_constraint(Uarch uarch, uint64_t code);
// 0 for none.
uint32_t second_register_of(Uarch uarch, uint64_t code);
CounterMask family_15h_constraint(uint64_t code);

}  // namespace barecount
