// An import names no hash, CPU or dose, and often no ring. These come from the files beside it.
#pragma once

#include "host/compare/results.h"

namespace barecount::compare {

// The counts of one import, with their event keys. Each takes as doses the page faults, interrupts, context
// switches and migrations that were counted in the same run of the tool.
void take_doses_from_siblings(std::span<LoadedCount* const> counts, LoadedResults& results);

// perf counts both rings where no modifier says otherwise. Such a count still joins a user-mode one, with a
// warning, unless the import has a user-mode count of that event too. Then its ring becomes `both`.
void settle_rings(std::span<LoadedCount* const> counts);

}  // namespace barecount::compare
