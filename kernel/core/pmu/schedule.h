// Places events on counters. Events never share a counter in time: what does not fit takes another pass.
#pragma once

#include <optional>
#include <span>

#include "kernel/core/pmu/pmu.h"

namespace barecount {

// The search keeps its tables on the stack, and its time grows faster than their size.
inline constexpr size_t kMaxScheduledTogether = 256;

struct Placement {
  unsigned pass = 0;
  unsigned counter = 0;
  unsigned minus_counter = 0;  // For a difference.
};

// Fills placements[i] for events[i], in the fewest passes, and returns their number. An event that fits
// on none of the `usable` counters gets no placement. Equal events share a counter. Takes at most
// kMaxScheduledTogether events.
unsigned schedule(const Pmu& pmu, CounterMask usable, std::span<const ResolvedEvent> events,
                  std::span<std::optional<Placement>> placements);

}  // namespace barecount
