// The memory type range registers. Some firmware lists memory as free, and leaves it uncached.
#pragma once

#include "kernel/core/base/ranges.h"
#include "kernel/core/cpu/identity.h"

namespace barecount {

// Removes what the variable ranges do not make write-back. If that would be all of it, as in a guest whose
// registers are blank, nothing is removed.
void keep_write_back_memory(MemoryMap& memory, CpuIo& io, const CpuIdentity& cpu);

}  // namespace barecount
