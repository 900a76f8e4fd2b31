// The counts of many machines: what differs, by machine, and then what agrees. No machine is the reference
// unless --baseline names one, so the order of the files does not matter.
#pragma once

#include "host/compare/report_table.h"
#include "host/compare/wording.h"

namespace barecount::compare {

struct ManyMachines {
  std::string summary;
  std::vector<ReportTable> tables;
  std::vector<std::string> footnotes;  // Each starts with its number.
  std::vector<TrapNote> traps;
  // Of Linux or another tool against a run with no OS, where that is not a matter of choice.
  std::vector<Difference> explained;
};

ManyMachines compare_machines(const Joined& joined);

}  // namespace barecount::compare
