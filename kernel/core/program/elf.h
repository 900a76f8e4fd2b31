// A static Linux program, i386 or x86-64. The host checks files with this code before the kernel does.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/base/ranges.h"
#include "kernel/core/base/result.h"
#include "kernel/core/program/notes.h"

namespace barecount {

inline constexpr size_t kMaxProgramBytes = size_t{1} << 30;
inline constexpr size_t kMaxSegments = 64;

enum class Width : uint8_t { Bits32 = 32, Bits64 = 64 };

struct Access {
  bool read = false, write = false, execute = false;

  bool any() const { return read || write || execute; }
};

struct Segment {
  uint64_t address = 0, size = 0;
  uint64_t file_offset = 0, file_size = 0;
  Access access;
};

struct Program {
  Bytes file;
  Width width = Width::Bits64;
  uint64_t entry = 0;
  FixedVector<Segment, kMaxSegments> segments;  // In order of address.
  uint64_t headers_address = 0;                 // Of the program headers, for AT_PHDR.
  unsigned header_count = 0, header_size = 0;
  std::optional<bool> executable_stack;  // From PT_GNU_STACK.
  Notes notes;

  std::optional<uint64_t> expected(std::string_view event) const { return notes.expected(event); }
  std::string_view summary() const { return notes.summary(); }
};

// A failure names the cause and the way out. The Program points into `file`.
Result<Program> parse_program(Bytes file);

}  // namespace barecount
