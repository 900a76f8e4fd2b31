// One core's counters: found, proved and ready, or the reason why there are none.
#pragma once

#include "kernel/core/cpu/identity.h"
#include "kernel/core/pmu/pmu.h"

namespace barecount {

struct CoreCounters {
  unsigned core = 0;  // 0 is the boot core; the others follow in the firmware's order.
  uint32_t apic_id = 0;
  CpuIdentity cpu;
  Pmu* pmu = nullptr;
  CounterMask proved = 0;
  CounterMask unproved = 0;  // They take no event that the known loop raises.
  CounterMask usable = 0;
  std::optional<Failure> failure;
};

}  // namespace barecount
