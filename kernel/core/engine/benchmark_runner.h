// Measures one `run` line under one set of conditions, from its file to its report.
#pragma once

#include "kernel/core/cpu/controls.h"
#include "kernel/core/engine/benchmark.h"
#include "kernel/core/engine/calibration.h"
#include "kernel/core/engine/core_counters.h"
#include "kernel/core/engine/count_table.h"
#include "kernel/core/engine/workshop.h"

namespace barecount {

// What lasts from one benchmark to the next on a core.
struct Bench {
  const Workshop& workshop;
  const Core& core;
  const CoreCounters& counters;
  Calibrator& calibrator;
  Transcript& transcript;
};

class BenchmarkRunner {
 public:
  // The results live in `frames`. `run` must last as long as they are used.
  BenchmarkRunner(const Bench& bench, const Run& run, const Conditions& conditions, Frames& frames);

  // Returns the first region, or nothing if not even the list of events fitted in memory.
  std::optional<Benchmark> measure();

 private:
  Result<const Program*> load_program();
  Result<const Program*> with_parameter(const Program& program, uint64_t value);
  Result<std::span<Count>> list_counts();
  std::optional<Failure> why_not_runnable() const;
  std::optional<Failure> apply_conditions(Controls& controls);
  Status check_condition(Condition condition, Controls& controls);
  Status measure_into(CountTable& table);
  Status step_through(CountTable& table);
  Result<unsigned> place_counts(CountTable& table);
  Status count_events(CountTable& table);
  void reduce_to_copies(CountTable& table);
  Trial trial() const;
  ProgressPoint progress() const;
  Benchmark region(const CountTable& table, size_t index) const;

  Bench bench_;
  Frames& frames_;
  Benchmark benchmark_;
  Sample* reference_ = nullptr;
  bool counts_walks_ = false;
};

}  // namespace barecount
