// Differences as percentages, for two builds of a program.
#pragma once

#include "host/compare/explain.h"
#include "host/compare/report_table.h"

namespace barecount::compare {

// "+10.00%". From 0, a change has no percentage.
std::string percent_text(int64_t change, int64_t reference);
// The medians differ by more than --max-change, up or down.
bool is_past_limit(const Difference& difference, const CompareOptions& options);

struct Changes {
  ReportTable table;  // With many machines, only the changes past the limit.
  int64_t compared = 0, changed = 0, past_limit = 0;
  int64_t failed = 0;  // Where the reference has a figure.

  bool passes() const { return compared != 0 && past_limit == 0 && failed == 0; }
  std::string describe(const CompareOptions& options) const;
};

Changes changes_in(const Joined& joined);

}  // namespace barecount::compare
