// Counts a program's instructions with the trap flag, and so with no counter involved.
#pragma once

#include "kernel/machine/report/report.h"
#include "kernel/machine/sampling/meter.h"

namespace barecount {

// Each region's first reading is its instructions, without those of named and fast markers.
Status take_reference(const Trial& trial, Ring3& core, const Frames& frames, Reporter& report,
                      ProgressPoint progress, Sample& sample);

}  // namespace barecount
