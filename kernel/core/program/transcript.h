// A program's output in one sample, and the system calls that the kernel did not serve.
#pragma once

#include <cstdint>

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/base/text.h"
#include "kernel/core/program/elf.h"

namespace barecount {

inline constexpr size_t kMaxOutputBytes = size_t{64} << 10;

struct UnservedCall {
  Width abi = Width::Bits64;
  uint64_t number = 0;
  uint64_t calls = 0;
  Text<120> path;  // The first file that it was asked for.
};

struct Transcript {
  Text<kMaxOutputBytes> output;
  uint64_t output_bytes = 0;  // All that it wrote, kept or not.
  FixedVector<UnservedCall, 64> unserved;
  uint64_t unlisted_calls = 0;  // Unserved calls past that list's end.
  bool ran_out_of_memory = false;
  bool used_a_file = false;
  bool read_the_clock = false;

  void clear() {
    output.clear();
    unserved.clear();
    output_bytes = unlisted_calls = 0;
    ran_out_of_memory = used_a_file = read_the_clock = false;
  }

  void note_unserved(Width abi, uint64_t number, std::string_view path) {
    for (UnservedCall& call : unserved) {
      if (call.abi == abi && call.number == number) {
        ++call.calls;
        return;
      }
    }
    if (!unserved.push_back({abi, number, 1, Text<120>::of(path)})) ++unlisted_calls;
  }
};

}  // namespace barecount
