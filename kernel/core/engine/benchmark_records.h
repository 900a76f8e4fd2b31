// A benchmark's records: its program, then each region's reference and counts.
#pragma once

#include "kernel/core/engine/benchmark_runner.h"

namespace barecount {

// The counts' texts and lists are in the arena.
Status report_benchmark(const EngineContext& context, const BenchmarkResult& result,
                        const Transcript& transcript);

}  // namespace barecount
