#include "kernel/core/engine/benchmark_state.h"

#include <utility>

#include "kernel/core/engine/snippet_regions.h"

namespace barecount {

Status BenchmarkState::admit(const EngineContext& context) {
  if (workload.program.notes.copies()) TRY(add_copies_region(context.sample));
  return table.match(context.sample, context.arena);
}

Status BenchmarkState::trace(const EngineContext& context, Trace trace) {
  Sample& sample = context.sample;
  Workload traced{workload.program, workload.name, workload.arguments,
                  std::exchange(workload.transcript, nullptr)};
  // The program has already ended in time, and takes longer when each of its markers traps.
  if (trace != Trace::FastMarkers) traced.timeout_seconds = workload.timeout_seconds;
  sample.clear();
  TRY(context.source.trace(trace, traced, sample));
  if (sample.program_failure) return *sample.program_failure;
  if (sample.refusal) return Done{};
  // A fast region has one place for its start, which an inner entry overwrites.
  fast_regions_were_traced = true;
  for (const Region& region : sample.regions) {
    if (!region.was_reentered) continue;
    return fail("fast region '", region.name,
                "' began again before it had ended, as in a recursion: mark only the outermost call");
  }
  return admit(context);
}

}  // namespace barecount
