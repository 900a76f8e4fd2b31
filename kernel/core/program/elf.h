// ELF files for i386 and x86-64, and the Linux programs in them. The host checks a program with this code
// before the kernel does.
#pragma once

#include <elf.h>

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

struct ElfSymbol {
  std::string_view name;
  uint64_t value;
  bool is_absolute;  // A constant, and no address.
};

// The tables of a linked x86 ELF file of either class.
struct ElfReader {
  static Result<ElfReader> open(Bytes file);

  // Empty if it is not all in the file.
  Bytes content(uint64_t offset, uint64_t size) const { return slice(file, offset, size).value_or(Bytes{}); }
  Elf64_Phdr program_header(unsigned index) const;
  Bytes dynamic_table() const;
  // Nothing from the last one on, which is DT_NULL.
  std::optional<Elf64_Dyn> dynamic_entry(Bytes table, uint64_t index) const;
  // Nothing past the last one.
  std::optional<ElfSymbol> symbol(uint64_t index, uint32_t table_type = SHT_SYMTAB) const;

  Bytes file;
  Width width;
  unsigned type;
  uint64_t entry, headers_offset, sections_offset;
  unsigned header_count, section_count, header_size;
};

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
  std::string_view loader_path;  // From PT_INTERP.
  uint64_t base = 0;             // By how much a position-independent file has been moved.

  bool is_dynamic() const { return !loader_path.empty(); }
  // From its first to its last.
  Range pages() const;
  std::optional<uint64_t> expected(std::string_view event) const { return notes.expected(event); }
  std::string_view summary() const { return notes.summary(); }
};

// A failure names the cause and the way out. The Program points into `file`.
Result<Program> parse_program(Bytes file);
// Places it where Linux would, as the first mapping of an address space that ends at `end`.
Result<Program> parse_loader(Bytes file, uint64_t end);

}  // namespace barecount
