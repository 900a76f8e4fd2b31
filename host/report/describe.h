// What a report says of the records around the counts.
#pragma once

#include "host/render/blocks.h"

namespace barecount {

using Blocks = std::vector<render::Block>;

Blocks describe(const MachineRecord& machine, std::string_view source);
Blocks describe(const PmuRecord& pmu);
Blocks describe(const ProofRecord& proof);  // Nothing for one that passed.
Blocks describe(const ReferenceRecord& reference);
Blocks describe(const FindingRecord& finding);
Blocks describe(const ProgramRecord& program);  // Its unserved calls, notes and output.

}  // namespace barecount
