// Runs a program with no counter involved: each RDPMC traps, and with the trap flag each instruction does.
#pragma once

#include "kernel/core/engine/progress.h"
#include "kernel/machine/sampling/disturber.h"

namespace barecount {

// With `single_steps`, each region's first reading is its instructions.
Status run_traced(const Workload& workload, const SampleMachine& machine, bool single_steps,
                  ProgressObserver& observer, Sample& sample);

}  // namespace barecount
