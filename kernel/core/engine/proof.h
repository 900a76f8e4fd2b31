// No counter is believed until it has counted a known loop, and no ring filter until it has counted known
// work.
#pragma once

#include "kernel/core/engine/sampler.h"

namespace barecount {

struct ProvedCounters {
  CounterMask proved = 0;
  CounterMask unproved = 0;  // They take no event that the known loop raises.
  Reason first_failure;
};

// Writes a record for each proof. The records' texts are in the arena.
Result<ProvedCounters> prove_counters(const EngineContext& context);
Status test_ring_filter(const EngineContext& context, CounterMask usable);

}  // namespace barecount
