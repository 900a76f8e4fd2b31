// Splits the difference between a count and its baseline into causes, sample by sample.
#pragma once

#include "host/compare/join.h"
#include "kernel/core/results/summary.h"

namespace barecount::compare {

struct CellSample {
  int64_t value;
  const LoadedCount* count;
  size_t index;  // In that count.
};

int64_t clamped_difference(int64_t left, int64_t right);

// From the least to the most.
std::vector<CellSample> samples_of(JoinedCell cell);

// total is the sum of causes and unexplained.
struct Split {
  CellSample sample;
  int64_t total = 0, unexplained = 0;
  ByCause<int64_t> causes{}, doses{};
};

// One way in which doses that nobody counted would give the remainder. It explains nothing.
struct Guess {
  bool entry = false, syscalls = false;
  int64_t interrupts = 0, faults = 0;
  bool or_faults = false;  // Some of those interrupts may be page faults.
  const LoadedDose* bound = nullptr;
};

struct Difference {
  const JoinedRow* row;
  std::vector<CellSample> baseline;
  std::vector<Split> splits;
  bool approximate = false;        // An effect that was used is a fit, not an exact line.
  std::vector<Cause> missing;      // Causes that may have acted, and whose effect the baseline lacks.
  std::optional<Guess> guess;      // For the median sample.
  std::vector<Cause> uncounted{};  // Interrupts or faults that may have acted, and whose number is not known.

  const CellSample& reference() const { return baseline[median_index(baseline.size())]; }
  const Split& median() const { return splits[median_index(splits.size())]; }
  const Split& worst() const;  // The one with most unexplained.
  const LoadedCount& count() const { return *median().sample.count; }
  bool is_equal() const;
  bool is_between_builds() const;
};

// One for each source in the row but its reference.
std::vector<Difference> differences_in(const JoinedRow& row, const Joined& joined);

}  // namespace barecount::compare
