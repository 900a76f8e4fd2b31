// Cuts a run into regions at its markers, by the image's rules (kernel/machine/sampling/window.cpp).
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/linux/runner/tracee.h"

namespace barecount::under_linux {

// Running totals. A counter of ring 3 stands still while the tracer has the program, so a region's count is
// the difference of two such readings.
using Totals = std::vector<int64_t>;

struct RegionTotals {
  std::string name;
  Totals totals = {};
  int64_t entries = 0;        // 1 if it holds the return from exec.
  int64_t named_markers = 0;  // The times that it was opened by name.
  int64_t stops = 0;          // For the tracer. Each is a context switch of our making.
};

// Runs the program to its exit. With an `observer`, it stops at every system call as well.
// Throws RunError for a misuse of the markers, and Unsupported for a fast region.
std::vector<RegionTotals> run_through(Tracee& tracee, Width width, const std::function<Totals()>& read,
                                      const std::function<void(const Stop&)>& observer = {});

}  // namespace barecount::under_linux
