// How fast the time-stamp counter runs.
#pragma once

#include <optional>

#include "kernel/core/base/bytes.h"
#include "kernel/core/cpu/identity.h"
#include "kernel/machine/platform/board.h"

namespace barecount {

// From CPUID, else 10 ms against the ACPI PM timer that `fadt` names, else against the PIT. Nothing if all
// fail.
std::optional<uint64_t> find_ticks_per_second(const CpuIdentity& cpu, CpuIo& io, Bytes fadt, Board& board);

}  // namespace barecount
