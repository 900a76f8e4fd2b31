// The sentences around the table of counts. Each function returns whole lines, harmless to a terminal.
#pragma once

#include <string>

#include "kernel/core/results/records.h"

namespace barecount {

std::string describe(const MachineRecord& machine, std::string_view source);
std::string describe(const PmuRecord& pmu);
std::string describe(const ProofRecord& proof);  // Nothing for one that passed.
std::string describe(const ReferenceRecord& reference);
std::string describe(const FindingRecord& finding);
std::string describe(const ProgramRecord& program);  // Its unserved calls, notes and output.

}  // namespace barecount
