// A benchmark's records: its program, then each region's reference and counts.
#pragma once

#include "kernel/core/engine/benchmark.h"

namespace barecount {

Status report_benchmark(const EngineContext& context, const Benchmark& benchmark,
                        const Transcript& transcript);

}  // namespace barecount
