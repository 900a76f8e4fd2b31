// --expected: the user's arithmetic stands in for a count with no OS, and any run of a study gives the
// effects.
#pragma once

#include "host/compare/event_keys.h"
#include "host/compare/join.h"

namespace barecount::compare {

// Before the join. Keeps only the counts that are to be explained, and returns the run of the baseline.
const LoadedRun& prepare_expectation(LoadedResults& results, bool has_baseline);

// After it. Keeps only the rows with an expectation, which becomes their count in column 0.
void add_expectations(Joined& joined, const LoadedRun& run, EventKeys& keys, LoadedResults& results);

}  // namespace barecount::compare
