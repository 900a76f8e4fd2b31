// A program that --asm built has two regions, and the second has twice the copies of the first. Their
// difference holds nothing of the markers or the loop, and becomes a third region.
#pragma once

#include "kernel/core/engine/sample.h"

namespace barecount {

inline constexpr size_t kOnceRegion = 0, kTwiceRegion = 1, kCopiesRegionIndex = 2;

inline Status add_copies_region(Sample& sample) {
  if (sample.regions.size() != 2) return fail("the snippet ended the program, or ran a marker of its own");
  const Region& once = sample.regions[kOnceRegion];
  sample.regions.push_back(sample.regions[kTwiceRegion]);
  Region& copies = sample.regions.back();
  copies.name = RegionName::of(kCopiesRegion);
  for (size_t index = 0; index < copies.readings.size(); ++index)
    copies.readings[index] -= once.readings[index];
  for (const Transition each : kEvery<Transition>)
    copies.dose.transitions[each] -= once.dose.transitions[each];
  for (const Cause cause : kEvery<Cause>) {
    // The difference of two amounts that are only bounded can be as large as either.
    const bool is_bound = sample.known_doses[cause] && sample.known_doses[cause]->bound == true;
    copies.dose.causes[cause] += is_bound ? once.dose.causes[cause] : -once.dose.causes[cause];
  }
  copies.dose.interrupts_after_progress -= once.dose.interrupts_after_progress;
  copies.rep_instructions -= once.rep_instructions;
  copies.rep_iterations -= once.rep_iterations;
  return Done{};
}

}  // namespace barecount
