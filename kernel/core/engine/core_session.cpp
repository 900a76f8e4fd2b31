#include "kernel/core/engine/core_session.h"

#include "kernel/core/engine/benchmark_runner.h"
#include "kernel/core/engine/proof.h"
#include "kernel/core/study/studies.h"

namespace barecount {

CoreSession::CoreSession(const Workshop& workshop, const Core& core)
    : workshop_(workshop), core_(core), frames_(workshop.frames), calibrator_(workshop.known, *this) {
  counters_.core = core.number;
  counters_.apic_id = core.apic_id;
  counters_.cpu = core.cpu;
  const Result<Pmu*> detected = slot_.detect(core.io, counters_.cpu);
  if (detected.ok()) counters_.pmu = detected.value();
  const Status proved = detected.ok() ? prove_counters() : detected.failure();
  if (!proved.ok()) counters_.failure = proved.failure();
  workshop_.report.counters(counters_);
}

Status CoreSession::prove_counters() {
  Pmu& pmu = *counters_.pmu;
  Sampler sampler{core_.ring3, pmu, frames_};
  Reason first_failure;
  for (unsigned counter = 0; counter < 64; ++counter) {
    const CounterMask bit = CounterMask{1} << counter;
    if (!(pmu.description().counters & bit)) continue;
    const std::optional<Proof> proof = prove_counter(sampler, workshop_.known, counter);
    if (!proof) {
      counters_.unproved |= bit;
      continue;
    }
    workshop_.report.proof(counters_, *proof);
    if (!proof->failure) counters_.proved |= bit;
    if (proof->failure && first_failure.empty()) first_failure = proof->failure->reason;
  }
  if (counters_.proved == 0) {
    return fail("no PMU that works: ", first_failure, ", and no other counter passed its proof. ",
                counters_.cpu.hypervisor.empty()
                    ? "Look in the firmware's setup for a feature that uses the counters, and report this CPU"
                    : "Give the guest a working PMU, or boot the image on hardware");
  }
  counters_.usable = pmu.watch_smis(counters_.proved) | counters_.unproved;
  return Done{};
}

void CoreSession::measure(const Run& run) {
  const Result<Sweep> sweep = Sweep::parse(run.settings.conditions);
  Status status = sweep.ok() ? Status{Done{}} : sweep.failure();
  for (size_t index = 0; status.ok() && index < sweep.value().variants(); ++index) {
    status = measure_variant(run, sweep.value().variant(index));
  }
  if (!status.ok()) workshop_.report.error(status.reason(), run.line);
}

Status CoreSession::measure_variant(const Run& run, const Conditions& conditions) {
  if (!transcript_) transcript_ = TRY(take_array<Transcript>(frames_, 1)).data();
  Frames frames = frames_;
  Observation& observation = TRY(take_array<Observation>(frames, 1)).front();
  observation.run = run;
  const Bench bench{workshop_, core_, counters_, calibrator_, *transcript_};
  const std::optional<Benchmark> measured =
      BenchmarkRunner{bench, observation.run, conditions, frames}.measure();
  if (!measured || run.settings.study == Study::None) return Done{};
  observation.benchmark.emplace(*measured);
  observations_.add(observation);
  frames_ = frames;
  return Done{};
}

void CoreSession::conclude() { conclude_studies({workshop_, core_, counters_, frames_, observations_}); }

void CoreSession::calibrated(const Calibration& calibration, Crossing crossing) {
  workshop_.report.calibration(counters_, calibration, crossing);
}

}  // namespace barecount
