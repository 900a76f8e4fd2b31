#include "host/selection/dynamic_section.h"

#include "kernel/core/program/inputs.h"

namespace barecount {
namespace {

std::string string_at(std::string_view strings, uint64_t offset) {
  constexpr size_t kLongest = 64 << 10;
  strings = strings.substr(std::min<uint64_t>(offset, strings.size()), kLongest);
  return std::string{strings.substr(0, strings.find('\0'))};
}

// The file's bytes from that address on.
std::string_view bytes_at_address(const ElfReader& elf, uint64_t address) {
  for (unsigned index = 0; index < elf.header_count; ++index) {
    const Elf64_Phdr header = elf.program_header(index);
    const std::string_view segment = as_text(elf.content(header.p_offset, header.p_filesz));
    if (header.p_type == PT_LOAD && address - header.p_vaddr < segment.size())
      return segment.substr(address - header.p_vaddr);
  }
  return {};
}

}  // namespace

DynamicSection read_dynamic_section(const ElfReader& elf) {
  std::string_view strings;
  const Bytes table = elf.dynamic_table();
  for (uint64_t index = 0; const auto entry = elf.dynamic_entry(table, index); ++index) {
    if (entry->d_tag != DT_STRTAB) continue;
    strings = bytes_at_address(elf, entry->d_un.d_val);
    break;
  }
  DynamicSection section;
  for (uint64_t index = 0; const auto entry = elf.dynamic_entry(table, index); ++index) {
    const auto text = [&] { return string_at(strings, entry->d_un.d_val); };
    if (section.needed.size() + section.optional.size() + section.search_paths.size() > kMaxLibraries) break;
    switch (entry->d_tag) {
      case DT_SONAME: section.name = text(); break;
      case DT_NEEDED:
      case DT_FILTER: section.needed.push_back(text()); break;
      case DT_AUXILIARY:
      case DT_AUDIT:
      case DT_DEPAUDIT: section.optional.push_back(text()); break;
      case DT_RPATH:
      case DT_RUNPATH: section.search_paths.push_back(text()); break;
      default: break;
    }
  }
  return section;
}

// glibc's sysdeps/generic/dl-cache.h. An older form of the cache may come first.
std::multimap<std::string, std::string> read_loader_cache(std::string_view cache) {
  constexpr size_t kCountOffset = 20, kHeaderBytes = 48;
  struct Entry {
    uint32_t flags, name, path, unused;
    uint64_t capabilities;
  };
  cache.remove_prefix(std::min(cache.find("glibc-ld.so.cache1.1"), cache.size()));
  std::multimap<std::string, std::string> paths;
  const uint32_t count = read_at<uint32_t>(as_bytes(cache), kCountOffset).value_or(0);
  for (size_t index = 0; index < count; ++index) {
    const auto entry = read_at<Entry>(as_bytes(cache), kHeaderBytes + index * sizeof(Entry));
    if (!entry) break;
    paths.emplace(string_at(cache, entry->name), string_at(cache, entry->path));
  }
  return paths;
}

}  // namespace barecount
