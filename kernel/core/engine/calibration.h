// Measures what entry and each kind of system call and marker cost, for each event on its own counter. No
// constant is assumed.
#pragma once

#include "kernel/core/engine/sampler.h"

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

struct Calibration {
  std::optional<bool> counts;  // False if it read 0 on a loop that is known to raise it.
  EnumArray<Transition, std::optional<Cost>> costs;
};

// In the order of the pass's counters.
using PassCalibration = std::array<Calibration, kMaxCountersInPass>;
using TransitionSet = EnumArray<Transition, bool>;

class Calibrator {
 public:
  // Fills `found` with the cost of each needed transition. The source must be programmed for `pass`.
  Status calibrate(const EngineContext& context, const Pass& pass, const Workload& workload,
                   TransitionSet needed, PassCalibration& found);

 private:
  // All that a cost depends on.
  struct Key {
    Assignment assignment;
    Width width = Width::Bits64;
    Conditions controls;  // Those that change the CPU, and so hold for the calibration programs too.

    bool operator==(const Key&) const = default;
  };

  struct Entry {
    Key key;
    Calibration calibration;
  };

  Calibration& remembered(const Key& key);

  // Only saves time: a pass works on its own copy, so it does not matter what has been forgotten.
  FixedVector<Entry, 4 * kMaxCountersInPass> cache_;
};

}  // namespace barecount
