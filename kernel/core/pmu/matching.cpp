#include "kernel/core/pmu/matching.h"

#include "kernel/core/cpu/bits.h"

namespace barecount {
namespace {

struct Search {
  std::span<Demand> matched;
  std::span<const uint8_t> counters;
  Capacities& room;
  CounterMask visited = 0;

  // Finds room for `demand`, by moving others if need be. Each level visits a new counter.
  bool augment(Demand& demand) {
    const CounterMask open = demand.counters & ~visited;
    visited |= open;
    for (const uint8_t counter : counters) {
      if (!has_bit(open, counter) || room[counter] == 0) continue;
      --room[counter];
      demand.counter = counter;
      return true;
    }
    for (Demand& other : matched) {
      const uint8_t counter = other.counter;
      if (!has_bit(open, counter) || (other.counters & ~visited) == 0 || !augment(other)) continue;
      demand.counter = counter;
      return true;
    }
    return false;
  }
};

}  // namespace

bool match(std::span<Demand> demands, std::span<const uint8_t> counters, Capacities room) {
  for (size_t index = 0; index < demands.size(); ++index) {
    if (!Search{demands.first(index), counters, room}.augment(demands[index])) return false;
  }
  return true;
}

}  // namespace barecount
