// No counter is believed until it has counted a known loop.
#pragma once

#include <optional>

#include "kernel/core/engine/known_programs.h"
#include "kernel/machine/sampling/sampler.h"

namespace barecount {

// The loop's reading less the empty program's, so that the cost of entry cancels.
struct Proof {
  unsigned counter = 0;
  std::string_view event;
  std::optional<int64_t> expected;  // Without one, the count must only grow.
  std::optional<int64_t> measured;
  std::optional<Failure> failure;
};

// Nothing for a counter that takes no event which the loop is known to raise.
std::optional<Proof> prove_counter(Sampler& sampler, const KnownPrograms& known, unsigned counter);

}  // namespace barecount
