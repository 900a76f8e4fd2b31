#include "kernel/core/program/elf.h"

#include <elf.h>

#include <algorithm>

#include "kernel/core/program/layout.h"

namespace barecount {
namespace {

struct Elf32 {
  using Header = Elf32_Ehdr;
  using ProgramHeader = Elf32_Phdr;
  using Dynamic = Elf32_Dyn;
  static constexpr Width kWidth = Width::Bits32;
};

struct Elf64 {
  using Header = Elf64_Ehdr;
  using ProgramHeader = Elf64_Phdr;
  using Dynamic = Elf64_Dyn;
  static constexpr Width kWidth = Width::Bits64;
};

Failure truncated(std::string_view part) {
  return fail("the file is truncated, and ends inside ", part, ": copy or build it again");
}

Failure dynamic() {
  return fail("it is dynamically linked, and the image has no libraries: link it with -static");
}

template <class Elf>
bool needs_libraries(Bytes table) {
  using Dynamic = typename Elf::Dynamic;
  for (uint64_t offset = 0; const auto entry = read_at<Dynamic>(table, offset); offset += sizeof(Dynamic)) {
    if (entry->d_tag == DT_NULL) break;
    if (entry->d_tag == DT_NEEDED) return true;
  }
  return false;
}

template <class ProgramHeader>
Status add_segment(Program& program, const ProgramHeader& header, uint64_t base) {
  if (header.p_filesz != 0 && !slice(program.file, header.p_offset, header.p_filesz)) {
    return truncated("a segment");
  }
  if (header.p_filesz > header.p_memsz)
    return fail("a segment is larger in the file than in memory: link it again");
  if (header.p_memsz == 0) return Done{};
  const uint64_t end = address_space_end(program.width) - kStackBytes;
  if (header.p_vaddr >= end - base || header.p_memsz > end - base - header.p_vaddr ||
      base + header.p_vaddr < kLowestAddress) {
    return fail("the segment at ", Hex{header.p_vaddr}, " is outside a program's addresses: link it between ",
                Hex{kLowestAddress}, " and ", Hex{end});
  }
  const Segment segment{.address = base + header.p_vaddr,
                        .size = header.p_memsz,
                        .file_offset = header.p_offset,
                        .file_size = header.p_filesz,
                        .access = {.read = (header.p_flags & PF_R) != 0,
                                   .write = (header.p_flags & PF_W) != 0,
                                   .execute = (header.p_flags & PF_X) != 0}};
  if (!program.segments.push_back(segment)) {
    return fail("it has more than ", kMaxSegments, " segments: merge some in its linker script");
  }
  return Done{};
}

template <class Elf>
Status add_header(Program& program, const typename Elf::ProgramHeader& header, uint64_t base) {
  const Bytes content = slice(program.file, header.p_offset, header.p_filesz).value_or(Bytes{});
  switch (header.p_type) {
    case PT_LOAD: return add_segment(program, header, base);
    case PT_INTERP: return dynamic();
    case PT_DYNAMIC:
      if (needs_libraries<Elf>(content)) return dynamic();
      break;
    case PT_GNU_STACK: program.executable_stack = (header.p_flags & PF_X) != 0; break;
    case PT_NOTE:
      if (const Notes notes{content}; !notes.empty()) program.notes = notes;
      break;
    default: break;
  }
  return Done{};
}

Status check_segments(Program& program) {
  auto& segments = program.segments;
  if (segments.empty()) return fail("it has no segment to load: link it as an executable");
  std::sort(segments.begin(), segments.end(),
            [](const Segment& a, const Segment& b) { return a.address < b.address; });
  for (size_t next = 1; next < segments.size(); ++next) {
    const Segment& lower = segments[next - 1];
    if (lower.address + lower.size > segments[next].address) {
      return fail("its segments at ", Hex{lower.address}, " and ", Hex{segments[next].address},
                  " overlap: link it again, with the sections apart");
    }
  }
  const auto holds_entry = [&](const Segment& segment) {
    return program.entry - segment.address < segment.size;
  };
  if (std::none_of(segments.begin(), segments.end(), holds_entry)) {
    return fail("its entry point ", Hex{program.entry}, " is in none of its segments: define _start");
  }
  return Done{};
}

template <class Elf>
Result<Program> parse_as(Bytes file) {
  using ProgramHeader = typename Elf::ProgramHeader;
  const auto header = read_at<typename Elf::Header>(file, 0);
  if (!header) return truncated("its header");
  if (header->e_type == ET_REL) return fail("it is an object file: link it first, with ld or gcc -static");
  if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
    return fail("it is not an executable: give a linked program");
  if (header->e_phnum != 0 && header->e_phentsize != sizeof(ProgramHeader)) {
    return fail("its program headers have the wrong size: link it again");
  }
  const auto table = slice(file, header->e_phoff, uint64_t{header->e_phnum} * sizeof(ProgramHeader));
  if (!table) return truncated("its program headers");

  const uint64_t base = header->e_type == ET_DYN ? position_independent_base(Elf::kWidth) : 0;
  Program program;
  program.file = file;
  program.width = Elf::kWidth;
  program.entry = base + header->e_entry;
  program.header_count = header->e_phnum;
  program.header_size = sizeof(ProgramHeader);
  for (unsigned index = 0; index < header->e_phnum; ++index) {
    TRY(add_header<Elf>(program, *read_at<ProgramHeader>(*table, index * sizeof(ProgramHeader)), base));
  }
  if (header->e_type == ET_DYN && header->e_entry == 0) {
    return fail("it is a shared library: give a program that is linked with -static");
  }
  TRY(check_segments(program));
  for (const Segment& segment : program.segments) {
    const uint64_t within = header->e_phoff - segment.file_offset;
    if (within < segment.file_size) program.headers_address = segment.address + within;
  }
  return program;
}

}  // namespace

Result<Program> parse_program(Bytes file) {
  if (file.empty()) return fail("the file is empty: copy or build it again");
  if (file.size() > kMaxProgramBytes) {
    return fail("it is larger than ", kMaxProgramBytes >> 20, " MiB: strip it, or map its data at run time");
  }
  if (!std::string_view{ELFMAG}.starts_with(as_text(file).substr(0, SELFMAG))) {
    return fail("it is not an ELF file: give a static Linux program for i386 or x86-64");
  }
  const auto machine = read_at<uint16_t>(file, offsetof(Elf32_Ehdr, e_machine));
  if (!machine) return truncated("its header");
  if (file[EI_DATA] != ELFDATA2LSB || (*machine != EM_386 && *machine != EM_X86_64)) {
    return fail("it is not an x86 program: build it for i386 or x86-64");
  }
  if (*machine == EM_386 && file[EI_CLASS] == ELFCLASS32) return parse_as<Elf32>(file);
  if (*machine == EM_X86_64 && file[EI_CLASS] == ELFCLASS64) return parse_as<Elf64>(file);
  return fail("its ELF class does not match its machine, as in the x32 ABI: build it with -m32 or -m64");
}

}  // namespace barecount
