// The GDT, the TSS and the IDT.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/bits.h"
#include "kernel/machine/arch/trap_frame.h"

namespace barecount {

// The selectors of x86-64 Linux, in the order that SYSCALL and SYSRET need.
inline constexpr uint16_t kKernelCode = 0x10, kKernelData = 0x18;
inline constexpr uint16_t kProgramCode32 = 0x23, kProgramData = 0x2B, kProgramCode64 = 0x33;

// Intel SDM vol. 3A, "Segment Descriptors". By default it is flat: 4 GiB from 0, present and accessed.
struct SegmentDescriptor {
  enum Type : uint8_t { kTask = 0x09, kData = 0x13, kCode = 0x1B };  // With the S flag.
  Type type = kData;
  uint64_t ring = 0, base = 0, limit = 0xF'FFFF;
  bool is_64_bit = false;

  constexpr uint64_t encode() const {
    const bool is_flat = type != kTask;
    return (limit & 0xFFFF) | (base & 0xFF'FFFF) << 16 | uint64_t{type} << 40 | ring << 45 | bit(47) |
           (limit >> 16) << 48 | is_64_bit * bit(53) | (is_flat && !is_64_bit) * bit(54) | is_flat * bit(55) |
           (base >> 24) << 56;
  }
};
static_assert(SegmentDescriptor{.ring = 3}.encode() == 0x00CF'F300'0000'FFFF &&
              SegmentDescriptor{.type = SegmentDescriptor::kCode, .is_64_bit = true}.encode() ==
                  0x00AF'9B00'0000'FFFF);

void set_gdt_entry(unsigned index, uint64_t descriptor);

// On the calling core. All cores share the tables, since only one is awake at a time.
void load_descriptor_tables();

// A trap within ring 0 stays on the stack that it finds, unless its gate names one. These name the program's
// frame.
TableRegister idt_for_ring0_programs();

// Where a trap leaves the program's registers.
TrapFrame& program_frame();

}  // namespace barecount
