// The first step of a survey: finds the events that count and repeat, and what an interrupt and a page fault
// add to each. docs/questions/survey.md has the method.
#pragma once

#include "kernel/core/engine/raw_counter.h"

namespace barecount {

struct RepeatableEvent {
  std::string_view item;  // As an event list spells it.
  ScreenedEvent found;
};

struct Screening {
  ScreeningRecord record;  // It lacks its list of events, and what was chosen from them.
  std::span<RepeatableEvent> events;
};

// With `searches_codes`, the raw codes follow the items. The result is in the arena. What was skipped or has
// failed also becomes an error record.
Result<Screening> screen_events(SparseObserver& observer, CoreState& core, const Run& run, Texts items,
                                bool searches_codes);

}  // namespace barecount
