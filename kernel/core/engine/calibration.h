// Measures what entry and each kind of system call and marker cost, for each event on its own counter. No
// constant is assumed.
#pragma once

#include "kernel/core/engine/cost.h"
#include "kernel/core/engine/known_programs.h"
#include "kernel/machine/sampling/sampler.h"

namespace barecount {

struct Calibration {
  Assignment assignment;
  Width width = Width::Bits64;
  bool counts = true;  // False if it read 0 on a loop that is known to raise it.
  PerCrossing<std::optional<Cost>> costs;

  // Every crossing in `dose` must have been calibrated.
  Cost cost_of(const Dose& dose) const;
};

class CalibrationObserver {
 public:
  virtual void calibrated(const Calibration& calibration, Crossing crossing) = 0;

 protected:
  ~CalibrationObserver() = default;
};

class Calibrator {
 public:
  Calibrator(const KnownPrograms& known, CalibrationObserver& observer)
      : known_(known), observer_(observer) {}

  // Measures, unless it already has, what `dose` needs. The PMU must be programmed for `pass`.
  Status prepare(Sampler& sampler, Pass pass, Width width, const Dose& dose);
  // Valid from prepare() to the next prepare().
  Calibration& find(const Assignment& assignment, Width width);

 private:
  Status check_events_count(Sampler& sampler, Pass pass, Width width);
  Status measure(Sampler& sampler, Pass pass, Width width, Crossing crossing);

  const KnownPrograms& known_;
  CalibrationObserver& observer_;
  FixedVector<Calibration, 4 * kMaxCountersInPass> remembered_;
};

}  // namespace barecount
