// Where things lie in a program's address space. The addresses are those of x86-64 Linux without
// randomisation.
#pragma once

#include <cstdint>

#include "kernel/core/program/elf.h"

namespace barecount {

inline constexpr uint64_t kStackBytes = uint64_t{8} << 20;
inline constexpr uint64_t kLowestAddress = kPageBytes;  // A null pointer must fault.
inline constexpr uint64_t kGapAboveMappings = uint64_t{128} << 20;

constexpr size_t word_bytes(Width width) { return width == Width::Bits64 ? 8 : 4; }

constexpr uint64_t address_space_end(Width width) {
  return width == Width::Bits64 ? 0x7FFF'FFFF'F000 : 0xFFFF'E000;
}

constexpr uint64_t position_independent_base(Width width) {
  return width == Width::Bits64 ? 0x5555'5555'4000 : 0x5655'5000;
}

}  // namespace barecount
