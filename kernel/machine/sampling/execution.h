// Loads a program afresh, and serves its traps until it ends.
#pragma once

#include "kernel/machine/sampling/window.h"

namespace barecount {

// Fills sample.regions, or sample.program_failure. A failure that is returned is the machine's.
Status execute(const Workload& workload, const SampleMachine& machine, Meter& meter, Sample& sample);

}  // namespace barecount
