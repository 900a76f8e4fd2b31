// Resets or switches off a PC without its firmware. Each returns only if the machine is still running.
#pragma once

#include "kernel/core/base/bytes.h"
#include "kernel/machine/platform/board.h"
#include "kernel/machine/platform/physical.h"

namespace barecount {

// By ACPI's reset register, the chipset's, and then the keyboard controller. `fadt` may be empty.
void reset_machine(Board& board, PhysicalMemory& memory, Bytes fadt);

// ACPI's state S5.
void power_off(Board& board, Bytes fadt, Bytes dsdt);

}  // namespace barecount
