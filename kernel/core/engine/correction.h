// From the readings of one event in one region to its net counts.
#pragma once

#include "kernel/core/engine/benchmark.h"
#include "kernel/core/engine/calibration.h"

namespace barecount {

// One counter's part in an event, or in a difference of two. Its lists have an item for each sample.
struct TermReadings {
  Integers readings;
  const Calibration* calibration = nullptr;  // Null for a software event.
  bool is_portable_name = false;

  // Under the vmexits condition the readings hold those of our loop, which states this count.
  Integers exit_loop = {};
  std::optional<int64_t> exit_loop_work = {};
};

struct EventReadings {
  TermReadings plus;
  std::optional<TermReadings> minus;
  std::span<const Dose> doses;
  bool is_region_difference = false;  // And so it can be below 0.
  int64_t sign = -1;                  // Of `minus`.
};

// Fills the cell's samples, raw readings, and correction or cost range. Only `subtracted` are.
Status correct(const EventReadings& readings, const TransitionSet& subtracted, Arena& arena, CountCell& cell);

}  // namespace barecount
