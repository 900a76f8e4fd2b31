// Studies turn a core's results into findings: sentences, each with its evidence. They measure nothing, so
// they run on the image and again on stored results.
#pragma once

#include "kernel/core/base/arena.h"
#include "kernel/core/results/records.h"

namespace barecount {

// Whether any study reads such a record of a core.
bool is_studied(const AnyRecord& record);

// Of one count with the condition `overflow`, and figures.
OverflowFinding overflows_in(const CountRecord& count);

// `results` are the run's machine record and then one core's records, in the order in which they were
// written. An effect among them stands for a cause whose counts are not. Gives `out` effects and findings,
// and fails only when `scratch` runs out.
Status conclude_studies(std::span<const AnyRecord* const> results, Arena& scratch, ResultSink& out);

}  // namespace barecount
