// Measures what entry and each kind of system call and marker cost, for each event on its own counter. No
// constant is assumed.
#pragma once

#include "kernel/core/engine/cost.h"
#include "kernel/core/engine/sampler.h"

namespace barecount {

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
    std::optional<PrefetchSetting> prefetch;
    std::optional<Switch> speclockmap, smi_freeze;

    bool operator==(const Key&) const = default;
  };

  struct Entry {
    Key key;
    Calibration calibration;
  };

  static Key key_for(const Assignment& assignment, const Workload& workload);
  Calibration& remembered(const Key& key);

  // Only saves time: a pass works on its own copy, so it does not matter what has been forgotten.
  FixedVector<Entry, 4 * kMaxCountersInPass> cache_;
};

}  // namespace barecount
