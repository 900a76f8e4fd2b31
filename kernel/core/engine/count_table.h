// A benchmark's counts: one for each event in each region. The regions are known only after its first run.
#pragma once

#include "kernel/core/base/arena.h"
#include "kernel/core/engine/sample_source.h"
#include "kernel/core/pmu/schedule.h"

namespace barecount {

// One item of the event list.
struct EventRow {
  std::string_view item;
  Text<200> label;
  std::optional<ResolvedEvent> event;
  std::optional<SoftwareEvent> software;
  std::optional<Placement> placement;
  Text<16> counter, minus_counter;
  std::optional<RefusalKind> refusal;  // In every region.
  Reason reason;

  void refuse(RefusalKind kind, std::string_view why) {
    refusal = kind;
    reason = Reason::of(why);
  }
};

struct CountCell {
  CountOutcome outcome;
  int64_t disturbed_total = 0;
  bool lacks_stated_work = false;  // Its code skips some of the work that programs state for its meaning.
};

class CountTable {
 public:
  explicit CountTable(std::span<EventRow> rows) : rows_(rows) {}

  std::span<EventRow> rows() const { return rows_; }
  std::span<const RegionName> regions() const { return regions_; }  // None before the first run.
  CountCell& cell(size_t region, size_t row) const { return cells_[region * rows_.size() + row]; }

  // The first call makes room for the sample's regions. Later ones check that they are the same.
  Status match(const Sample& sample, Arena& arena);

 private:
  std::span<EventRow> rows_;
  std::span<RegionName> regions_;
  std::span<CountCell> cells_;
};

}  // namespace barecount
