// The stack that a program starts with: arguments, its environment and an auxiliary vector with no vDSO.
// System V ABI, "Process Initialization". The start-up code of a C library does work for each entry, so the
// same program gives the same count only on the same stack.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/core/program/elf.h"

namespace barecount {

struct StackContents {
  const Program& program;
  std::string_view name;              // argv[0]
  std::string_view arguments;         // As in a plan's run line.
  uint32_t hardware_capabilities;     // CPUID.1:EDX, for AT_HWCAP.
  std::string_view environment = {};  // Words, quoted like the arguments.
  const Program* loader = nullptr;
};

class StackMemory {
 public:
  virtual void store(uint64_t address, Bytes bytes) = 0;

 protected:
  ~StackMemory() = default;
};

// Fills the memory below `top`, and returns the stack pointer.
uint64_t write_initial_stack(const StackContents& contents, uint64_t top, StackMemory& memory);

}  // namespace barecount
