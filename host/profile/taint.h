// Taint analysis of a stepped run: whether its way depended on a value that differs from run to run.
#pragma once

#include <optional>
#include <span>

#include "host/profile/profile.h"

namespace barecount::profile {

// Follows what RDTSC, RDTSCP, RDRAND and RDSEED gave, along the edges that ran, to a branch. In a whole
// program a store is a use too: the program will print or compare what it keeps, where this cannot follow.
std::optional<TaintedUse> find_tainted_use(const ReferenceRecord& reference, std::span<const Site> sites);

}  // namespace barecount::profile
