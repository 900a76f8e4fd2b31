// Linux's system calls, and their names.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kernel/core/program/elf.h"

namespace barecount {

struct SystemCall {
  Width abi = Width::Bits64;  // 32 for int 0x80, 64 for SYSCALL.
  uint64_t number = 0;
  std::array<uint64_t, 6> arguments{};
};

// `abi` is 32 for int 0x80, whatever the program's width. Empty for a number that Linux does not have.
std::string_view system_call_name(Width abi, uint64_t number);

}  // namespace barecount
