// Bipartite matching of events to counters, where each counter has room for some number of events.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "kernel/core/events/event.h"

namespace barecount {

struct Demand {
  CounterMask counters = 0;
  uint8_t counter = 0;  // The one that it gets.
};

using Capacities = std::array<unsigned, 64>;  // On each counter.

// Gives each demand a counter, if that is possible at all. `counters` is in order of preference.
bool match(std::span<Demand> demands, std::span<const uint8_t> counters, Capacities room);

}  // namespace barecount
