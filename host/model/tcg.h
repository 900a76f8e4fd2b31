// What the model needs of QEMU's translator, and a test that this QEMU does it.
#pragma once

#include <cstdint>

#include "host/model/gdb.h"
#include "host/model/shared_state.h"

namespace barecount::model {

// Has QEMU drop all its translations before the guest goes on at `next_instruction`, a linear address.
void drop_translations(Gdb& gdb, SharedState& shared, uint64_t next_instruction);

// Runs a few known instructions on a machine that stands at its reset vector, and leaves it as it was. Throws
// RunError if QEMU stops or counts otherwise than the model assumes.
void test_tcg(Gdb& gdb, SharedState& shared);

}  // namespace barecount::model
