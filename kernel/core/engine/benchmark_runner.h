// Measures one `run` line under one set of conditions, from its file to its records.
#pragma once

#include "kernel/core/engine/benchmark_state.h"
#include "kernel/core/engine/calibration.h"
#include "kernel/core/plan/plan.h"

namespace barecount {

// What lasts from one benchmark to the next on a core.
struct CoreState {
  Calibrator calibrator;
  Transcript transcript;
  std::optional<Failure> failure;  // Why no counter can be used.
  CounterMask usable = 0;
};

// All that a benchmark has found.
struct BenchmarkResult {
  const Run& run;
  const Program* program = nullptr;  // Null if its file is missing or damaged.
  Conditions asked = {}, in_effect = {};
  CountTable table;
  std::span<const ReferenceRecord> references = {};  // For each region, with only its figures.
  std::optional<Failure> failure = {};
  bool counts_walks = false;  // The last row is the dose of the page-walks study, and no count.
};

// The result's texts and lists are in the arena. Fails if not even the list of events fits there.
Result<BenchmarkResult> run_benchmark(const EngineContext& context, CoreState& core, const Run& run,
                                      Texts items, const Conditions& conditions);

}  // namespace barecount
