// What the studies found on each machine, side by side.
#pragma once

#include "host/compare/join.h"
#include "host/compare/report_table.h"

namespace barecount::compare {

// A row for each machine and type of core: its exact events, what an interrupt adds, its skid and its SMIs.
// No rows unless there are many machines, or at least two have findings.
ReportTable findings_of(const Joined& joined);

}  // namespace barecount::compare
