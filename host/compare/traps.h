// The known ways in which a comparison misleads.
#pragma once

#include "host/compare/wording.h"

namespace barecount::compare {

struct TrapNote {
  std::string_view kind;  // As in a `difference` record.
  std::string text;
};

// Those that hold for all counts of two sources.
std::vector<TrapNote> traps_between(const SourceColumn& baseline, const SourceColumn& other);
// Those between all the columns that met.
std::vector<TrapNote> traps_among(const Joined& joined, const ComparisonTotals& totals);

// Those of one difference, and what to measure where an effect is missing.
std::vector<TrapNote> traps_in(const Difference& difference, const LoadedResults& results);

}  // namespace barecount::compare
