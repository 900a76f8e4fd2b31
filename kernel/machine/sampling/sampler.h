// Takes samples with the counters of one pass, until one is free of SMIs and NMIs.
#pragma once

#include "kernel/core/engine/sample.h"
#include "kernel/machine/sampling/ring3.h"

namespace barecount {

class SampleObserver {
 public:
  virtual void before_attempt() = 0;
  virtual Status disturbed(const Sample& sample) = 0;

 protected:
  ~SampleObserver() = default;
};

inline constexpr unsigned kMaxAttemptsInARow = 32;

class Sampler {
 public:
  Sampler(Ring3& core, Pmu& pmu, const Frames& frames) : core_(core), pmu_(pmu), frames_(frames) {}

  Ring3& core() const { return core_; }
  Pmu& pmu() const { return pmu_; }

  // The PMU must be programmed for `pass`. A failure is the machine's; the program's own is in the sample.
  // The sample lasts until the next call.
  Result<const Sample*> take(Trial trial, Pass pass, SampleObserver* observer = nullptr);

  // For a program of the kernel's own, which has one region and must not fail.
  Result<Readings> take_known(const Trial& trial, Pass pass);

 private:
  Status attempt(Trial trial, Pass pass);

  Ring3& core_;
  Pmu& pmu_;
  const Frames& frames_;
  Sample sample_;
};

}  // namespace barecount
