// What a loader reads to find libraries: a file's dynamic section, and ld.so.cache.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernel/core/program/elf.h"

namespace barecount {

struct DynamicSection {
  std::string name;
  std::vector<std::string> needed, optional;  // The loader goes on without the second kind.
  std::vector<std::string> search_paths;      // RPATH and RUNPATH.
};

DynamicSection read_dynamic_section(const ElfReader& elf);

// The paths of each library's name, in the cache's order.
std::multimap<std::string, std::string> read_loader_cache(std::string_view cache);

}  // namespace barecount
