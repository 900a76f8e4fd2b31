// Runs a traced program through its markers, and keeps what was counted in each region.
#pragma once

#include <functional>
#include <vector>

#include "host/linux/runner/traced_program.h"
#include "kernel/core/engine/sample.h"

namespace barecount::under_linux {

// Running totals. A counter of ring 3 stands still while the tracer has the program, so a region's count is
// the difference of two such readings.
using Totals = std::vector<int64_t>;
using ReadTotals = std::function<Result<Totals>()>;

struct RegionTotals {
  Totals totals;
  int64_t stops = 0;  // For the tracer. Each is a context switch of our making.
};

// Gives `sample` its regions, with their entry and named markers, and returns their totals in the same order.
// The `observer` sees each stop. A failure means that it cannot be counted.
Result<std::vector<RegionTotals>> run_through(TracedProgram& program, Sample& sample, const ReadTotals& read,
                                              const std::function<void(const Stop&)>& observer = {});

}  // namespace barecount::under_linux
