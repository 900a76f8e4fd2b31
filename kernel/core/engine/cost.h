// What transitions into ring 3 add to a reading.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace barecount {

struct Cost {
  int64_t least = 0, most = 0;
  bool exact = true;  // It repeated, and none of it is the calibration program's own work.

  bool operator==(const Cost&) const = default;
};

constexpr Cost operator+(Cost a, Cost b) { return {a.least + b.least, a.most + b.most, a.exact && b.exact}; }
constexpr Cost operator-(Cost a, Cost b) { return {a.least - b.most, a.most - b.least, a.exact && b.exact}; }
constexpr Cost operator*(Cost cost, int64_t times) {
  const int64_t one_end = cost.least * times, other_end = cost.most * times;
  return {std::min(one_end, other_end), std::max(one_end, other_end), cost.exact || times == 0};
}

// The cost of one of `transitions` transitions, from readings of a program whose own count is `own_work`.
// `other` is what the readings are known to hold besides.
Cost cost_per_transition(std::span<const int64_t> readings, std::optional<int64_t> own_work, Cost other,
                         int64_t transitions);

}  // namespace barecount
