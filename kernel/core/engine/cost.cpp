#include "kernel/core/engine/cost.h"

#include <algorithm>

namespace barecount {
namespace {

int64_t divide_down(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace

Cost cost_per_crossing(std::span<const int64_t> readings, std::optional<int64_t> stated, Cost other,
                       int64_t crossings) {
  const auto [least, most] = std::minmax_element(readings.begin(), readings.end());
  const Cost all = Cost{*least - stated.value_or(0), *most - stated.value_or(0)} - other;
  Cost one{divide_down(all.least, crossings), -divide_down(-all.most, crossings)};
  // A reading of 0 holds no work of the program's, stated or not.
  one.exact = all.exact && one.least == one.most && (stated || *most == 0);
  return one;
}

}  // namespace barecount
