#include "kernel/core/engine/cost.h"

namespace barecount {
namespace {

int64_t divide_down(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace

Cost cost_per_transition(std::span<const int64_t> readings, std::optional<int64_t> own_work, Cost other,
                         int64_t transitions) {
  const auto [least, most] = std::ranges::minmax(readings);
  // Any part of the reading may then be the program's, unless there is none.
  if (!own_work) return {0, -divide_down(-most, transitions), most == 0};
  const Cost all = Cost{least - *own_work, most - *own_work} - other;
  const int64_t each_least = divide_down(all.least, transitions),
                each_most = -divide_down(-all.most, transitions);
  return {each_least, each_most, all.exact && each_least == each_most};
}

}  // namespace barecount
