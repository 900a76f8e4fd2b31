#include "kernel/core/program/elf.h"

#include <algorithm>
#include <tuple>

#include "kernel/core/program/layout.h"

namespace barecount {
namespace {

Failure truncated(std::string_view part) {
  return fail("the file is truncated, and ends inside ", part, ": copy or build it again");
}

// The two classes give their fields the same names, so one generic `convert` reads an entry of either.
template <class Entry32, class Entry64>
auto read_entry(Width width, Bytes table, uint64_t index, auto convert) {
  const auto read = [&]<class Entry>(Entry) {
    const auto entry = read_at<Entry>(table, index * sizeof(Entry));
    return entry ? std::optional{convert(*entry)} : std::nullopt;
  };
  return width == Width::Bits64 ? read(Entry64{}) : read(Entry32{});
}

Status add_segment(Program& program, const Elf64_Phdr& header, uint64_t base) {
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
  if (!program.segments.try_push_back(segment)) {
    return fail("it has more than ", kMaxSegments, " segments: merge some in its linker script");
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

Result<std::string_view> loader_path_in(const ElfReader& elf, const Elf64_Phdr& header) {
  std::string_view text = as_text(elf.content(header.p_offset, header.p_filesz));
  const std::string_view path = take_until(text, {"\0", 1});
  if (path.empty()) return truncated("the name of its loader");
  return path;
}

bool needs_libraries(const ElfReader& elf) {
  const Bytes table = elf.dynamic_table();
  for (uint64_t index = 0; const auto entry = elf.dynamic_entry(table, index); ++index) {
    if (entry->d_tag == DT_NEEDED) return true;
  }
  return false;
}

}  // namespace

Result<ElfReader> ElfReader::open(Bytes file) {
  if (file.empty()) return fail("the file is empty: copy or build it again");
  if (!std::string_view{ELFMAG}.starts_with(as_text(file).substr(0, SELFMAG))) {
    return fail("it is not an ELF file: give a Linux program for i386 or x86-64, or a script's interpreter");
  }
  const auto machine = read_at<uint16_t>(file, offsetof(Elf32_Ehdr, e_machine));
  if (!machine) return truncated("its header");
  if (file[EI_DATA] != ELFDATA2LSB || (*machine != EM_386 && *machine != EM_X86_64)) {
    return fail("it is not an x86 program: build it for i386 or x86-64");
  }
  if (file[EI_CLASS] != (*machine == EM_386 ? ELFCLASS32 : ELFCLASS64)) {
    return fail("its ELF class does not match its machine, as in the x32 ABI: build it with -m32 or -m64");
  }
  const Width width = *machine == EM_386 ? Width::Bits32 : Width::Bits64;
  const auto elf = read_entry<Elf32_Ehdr, Elf64_Ehdr>(width, file, 0, [&](auto h) {
    return ElfReader{file,      width,     h.e_type,  h.e_entry,    h.e_phoff,
                     h.e_shoff, h.e_phnum, h.e_shnum, h.e_phentsize};
  });
  if (!elf) return truncated("its header");
  if (elf->type == ET_REL) return fail("it is an object file: link it first, with ld or gcc -static");
  if (elf->type != ET_EXEC && elf->type != ET_DYN)
    return fail("it is not an executable: give a linked program");
  if (elf->header_count != 0 &&
      elf->header_size != (width == Width::Bits64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr))) {
    return fail("its program headers have the wrong size: link it again");
  }
  if (!slice(file, elf->headers_offset, uint64_t{elf->header_count} * elf->header_size)) {
    return truncated("its program headers");
  }
  return *elf;
}

Elf64_Phdr ElfReader::program_header(unsigned index) const {
  const Bytes table = content(headers_offset, uint64_t{header_count} * header_size);
  return read_entry<Elf32_Phdr, Elf64_Phdr>(width, table, index,
                                            [](auto h) {
                                              return Elf64_Phdr{h.p_type,  h.p_flags,  h.p_offset, h.p_vaddr,
                                                                h.p_paddr, h.p_filesz, h.p_memsz,  h.p_align};
                                            })
      .value_or(Elf64_Phdr{});
}

Bytes ElfReader::dynamic_table() const {
  for (unsigned index = 0; index < header_count; ++index) {
    const Elf64_Phdr header = program_header(index);
    if (header.p_type == PT_DYNAMIC) return content(header.p_offset, header.p_filesz);
  }
  return {};
}

std::optional<Elf64_Dyn> ElfReader::dynamic_entry(Bytes table, uint64_t index) const {
  const auto found = read_entry<Elf32_Dyn, Elf64_Dyn>(width, table, index, [](auto h) {
    return Elf64_Dyn{h.d_tag, {h.d_un.d_val}};
  });
  return found && found->d_tag != DT_NULL ? found : std::nullopt;
}

std::optional<ElfSymbol> ElfReader::symbol(uint64_t index, uint32_t table_type) const {
  const Bytes sections = content(sections_offset, file.size() - sections_offset);
  const auto section = [&](unsigned number) {
    const auto convert = [&](auto h) {
      return std::tuple{h.sh_type, h.sh_link, content(h.sh_offset, h.sh_size)};
    };
    return read_entry<Elf32_Shdr, Elf64_Shdr>(width, sections, number, convert)
        .value_or(std::tuple{0U, 0U, Bytes{}});
  };
  for (unsigned number = 0; number < section_count; ++number) {
    const auto [section_type, link, table] = section(number);
    if (section_type != table_type) continue;
    std::string_view names = as_text(std::get<Bytes>(section(link)));
    return read_entry<Elf32_Sym, Elf64_Sym>(width, table, index, [&](auto h) {
      names.remove_prefix(std::min<size_t>(h.st_name, names.size()));
      return ElfSymbol{take_until(names, {"\0", 1}), h.st_value, h.st_shndx == SHN_ABS};
    });
  }
  return std::nullopt;
}

Range Program::pages() const {
  const Segment& last = segments[segments.size() - 1];
  return {page_floor(segments[0].address), page_ceiling(last.address + last.size)};
}

Result<Program> parse_program(Bytes file) {
  if (file.size() > kMaxProgramBytes) {
    return fail("it is larger than ", kMaxProgramBytes >> 20, " MiB: strip it, or map its data at run time");
  }
  const ElfReader elf = TRY(ElfReader::open(file));
  const uint64_t base = elf.type == ET_DYN ? position_independent_base(elf.width) : 0;
  Program program;
  program.file = file;
  program.width = elf.width;
  program.base = base;
  program.entry = base + elf.entry;
  program.header_count = elf.header_count;
  program.header_size = elf.header_size;
  for (unsigned index = 0; index < elf.header_count; ++index) {
    const Elf64_Phdr header = elf.program_header(index);
    if (header.p_type == PT_LOAD) TRY(add_segment(program, header, base));
    if (header.p_type == PT_GNU_STACK) program.executable_stack = (header.p_flags & PF_X) != 0;
    if (header.p_type == PT_INTERP) program.loader_path = TRY(loader_path_in(elf, header));
    if (header.p_type != PT_NOTE) continue;
    if (const Notes notes{elf.content(header.p_offset, header.p_filesz)}; !notes.empty())
      program.notes = notes;
  }
  if ((elf.type == ET_DYN && elf.entry == 0) || (needs_libraries(elf) && !program.is_dynamic()))
    return fail("it is a shared library: give a program that uses it");
  TRY(check_segments(program));
  for (const Segment& segment : program.segments) {
    const uint64_t within = elf.headers_offset - segment.file_offset;
    if (within < segment.file_size) program.headers_address = segment.address + within;
  }
  return program;
}

Result<Program> parse_loader(Bytes file, uint64_t end) {
  Program loader = TRY(parse_program(file));
  const uint64_t top = end - kGapAboveMappings;
  if (loader.base == 0 || loader.is_dynamic() || loader.pages().end - loader.base > top - kLowestAddress)
    return fail("it is no dynamic loader");
  const uint64_t shift = top - loader.pages().end;
  for (Segment& segment : loader.segments) segment.address += shift;
  loader.entry += shift;
  loader.base += shift;
  return loader;
}

}  // namespace barecount
