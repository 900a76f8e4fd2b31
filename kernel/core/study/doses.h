// Gathers, for one event and one cause, each sample's count beside the dose that was delivered.
#pragma once

#include "kernel/core/study/fit.h"
#include "kernel/core/study/observations.h"

namespace barecount {

// What is counted as the dose, in the runs of which study.
struct Series {
  enum class Kind : uint8_t {
    Interrupts,
    InterruptsAfterProgress,
    Faults,
    PageWalks,
    Int80Calls,
    SyscallCalls,
    VmExits,
    Smis
  };

  Study study;
  Kind kind;
};

struct Gathered {
  std::span<const Point> points;
  const Benchmark* benchmark = nullptr;  // Points come from one program only, the first that has any.
  bool holds_own_work = false;    // Nothing is expected, so the dose's own instructions are in the counts.
  bool dose_is_computed = false;  // The CPU could not count page walks.
};

size_t most_points(const Observations& observations);
Gathered gather(const Observations& observations, Series series, std::string_view item,
                std::span<Point> room);

}  // namespace barecount
