// Everything that one core does: it proves its counters, measures its benchmarks, and concludes its studies.
#pragma once

#include "kernel/core/engine/calibration.h"
#include "kernel/core/engine/core_counters.h"
#include "kernel/core/engine/workshop.h"
#include "kernel/core/pmu/detect.h"
#include "kernel/core/study/observations.h"

namespace barecount {

class CoreSession final : CalibrationObserver {
 public:
  CoreSession(const Workshop& workshop, const Core& core);

  void measure(const Run& run);
  void conclude();

 private:
  Status prove_counters();
  Status measure_variant(const Run& run, const Conditions& conditions);
  void calibrated(const Calibration& calibration, Crossing crossing) override;

  const Workshop& workshop_;
  const Core& core_;
  Frames frames_;  // Less what the studies keep.
  PmuSlot slot_;
  CoreCounters counters_;
  Calibrator calibrator_;
  Transcript* transcript_ = nullptr;
  Observations observations_;
};

}  // namespace barecount
