// The GDT, the TSS and the IDT.
#pragma once

#include <cstdint>

#include "kernel/machine/arch/trap_frame.h"

namespace barecount {

// The selectors of x86-64 Linux, in the order that SYSCALL and SYSRET need.
inline constexpr uint16_t kKernelCode = 0x10, kKernelData = 0x18;
inline constexpr uint16_t kProgramCode32 = 0x23, kProgramData = 0x2B, kProgramCode64 = 0x33;

inline constexpr uint64_t kProgramDataDescriptor = 0x00CF'F300'0000'FFFF;

constexpr uint64_t with_base(uint64_t descriptor, uint64_t base) {
  return descriptor | (base & 0xFF'FFFF) << 16 | (base >> 24) << 56;
}

void set_gdt_entry(unsigned index, uint64_t descriptor);

// On the calling core. All cores share the tables, since only one is awake at a time.
void load_descriptor_tables();

// Where a trap from ring 3 leaves the program's registers.
TrapFrame& program_frame();

}  // namespace barecount
