// A guest's counters are events of its host, which may have fewer free than it offers. And the host
// interrupts the guest whenever it likes, which adds to some events. docs/guests.md has the reasons.
#pragma once

#include "kernel/core/engine/benchmark.h"
#include "kernel/core/engine/calibration.h"

namespace barecount {

inline constexpr Portable kWitnessEvent = Portable::Far;

// Finds out what an exit adds to branches, and whether the witness counts exits.
Status examine_exits(const EngineContext& context, Calibrator& calibrator, CounterMask usable, Host& host);

// As many of `usable` as move at once.
CounterMask counters_at_once(const Host& host, CounterMask usable);
// How many of the host's general counters the pass takes.
int host_counters_for(const Pmu& pmu, const Pass& pass);
// The counter that passes leave to the witness. None if there is none, or the conditions add far branches
// too.
CounterMask witness_counter(const Host& host, CounterMask usable, const Conditions& conditions);

// What an exit adds to the event, where that is known exactly.
std::optional<int64_t> per_host_exit(const Host& host, const CounterEvent& event,
                                     const Calibration& calibration);

// What the host may have done to a count. Empty if nothing.
Text<400> guest_caveat(const Host& host, const CountRecord& count);

}  // namespace barecount
