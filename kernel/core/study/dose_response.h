// Gathers, for one event and one cause, each sample's count beside the dose that was delivered.
#pragma once

#include "kernel/core/study/context.h"
#include "kernel/core/study/fit.h"

namespace barecount {

// Which dose, in the runs of which study.
struct DoseKind {
  Study study;
  Cause cause;
  bool after_progress = false;  // Only the interrupts before which the program had moved.
};

struct DoseResponse {
  std::span<const Point> points;
  bool holds_own_work = false;       // The instructions that gave the dose are in the counts.
  bool dose_is_computed = false;     // The CPU could not count page walks.
  bool may_hide_host_exits = false;  // If the counts are a guest's.
};

// Whether two counts differ in nothing but the dose, so that their samples belong on one line.
bool differ_only_in_dose(DoseKind kind, const CountRecord& left, const CountRecord& right);

// From those of one event's `counts` that differ from `first` only in the dose. `room` holds their samples.
DoseResponse gather_doses(Counts counts, const CountRecord& first, DoseKind kind, std::span<Point> room);

}  // namespace barecount
