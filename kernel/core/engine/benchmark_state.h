// What the runs of one benchmark share.
#pragma once

#include "kernel/core/engine/count_table.h"
#include "kernel/core/engine/sampler.h"

namespace barecount {

struct BenchmarkState {
  Workload workload;  // Only its first run has a transcript.
  CountTable& table;
  size_t samples;
  const Program* exit_loop = nullptr;  // For the vmexits condition.
  bool reports_call_doses = false;
  bool fast_regions_were_traced = false;
  std::optional<Failure> program_failure = {};

  // Takes in the context's last run. Fails if its regions are not those of the first.
  Status admit(const EngineContext& context);
  // A run that is not counted. A failure of the program's is returned too.
  Status trace(const EngineContext& context, Trace trace);
};

}  // namespace barecount
