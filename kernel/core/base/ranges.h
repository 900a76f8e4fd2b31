// Ranges of addresses, and the firmware's map of usable memory as a set of them.
#pragma once

#include <cstdint>
#include <span>

#include "kernel/core/base/fixed_vector.h"

namespace barecount {

inline constexpr uint64_t kPageBytes = 4096;

constexpr uint64_t round_down(uint64_t value, uint64_t power_of_two) { return value & ~(power_of_two - 1); }
constexpr uint64_t round_up(uint64_t value, uint64_t power_of_two) {
  return round_down(value + power_of_two - 1, power_of_two);
}
constexpr uint64_t page_floor(uint64_t address) { return round_down(address, kPageBytes); }
constexpr uint64_t page_ceiling(uint64_t address) { return round_up(address, kPageBytes); }

struct Range {
  uint64_t begin = 0, end = 0;

  constexpr uint64_t size() const { return end - begin; }
  constexpr bool empty() const { return begin >= end; }
  bool operator==(const Range&) const = default;
};

// Whole pages, in order of address. When it is full it drops its smallest range, which then goes unused.
class MemoryMap {
 public:
  void add(Range range);
  void remove(Range range);
  std::span<const Range> ranges() const { return {ranges_.begin(), ranges_.size()}; }

 private:
  void insert(Range range);

  FixedVector<Range, 256> ranges_;
};

}  // namespace barecount
