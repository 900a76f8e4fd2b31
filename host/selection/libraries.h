// Finds what the loader will load for a dynamic program, by ld.so(8)'s rules, and runs nothing.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/system/files.h"
#include "kernel/core/program/elf.h"

namespace barecount {

inline constexpr const char* kLoaderCache = "/etc/ld.so.cache";

// The bytes of a file, which must outlive the search. Nothing if it is missing.
using FileSource = std::function<std::optional<std::string_view>(const std::string& path)>;

struct DynamicSection {
  std::vector<std::string> needed;
  std::string name, rpath, runpath;
};

DynamicSection read_dynamic_section(const ElfReader& elf);

// The paths of each library's name, in the cache's order.
std::multimap<std::string, std::string> read_loader_cache(std::string_view cache);

class LibrarySearch {
 public:
  // `environment` is the program's, by name.
  LibrarySearch(FileSource source, const std::map<std::string, std::string>& environment);

  // Once, before any module. `path` has no links in it. An InputError names what is missing.
  void add_program(const Program& program, const Path& path);
  // A file that the program may load with dlopen. What is missing is passed over, since it may not.
  void add_module(std::string_view bytes, const Path& path);

  // As the loader will spell them, and the loader first.
  const std::vector<std::string>& paths() const { return paths_; }
  // The loader then asks for /proc/self/exe.
  bool needs_program_path() const { return needs_program_path_; }

 private:
  struct Object {
    Path path;
    DynamicSection section;
    std::vector<std::string> inherited_rpath;
  };

  std::optional<ElfReader> open_library(const std::string& path) const;
  std::vector<std::string> candidates(const std::string& name, const Object& user,
                                      const std::vector<std::string>& rpath) const;
  void add_needs_of(Object first, bool may_be_missing);

  FileSource source_;
  std::string library_path_, preloaded_;
  std::multimap<std::string, std::string> cache_;
  Width width_ = Width::Bits64;
  bool is_musl_ = false, needs_program_path_ = false;
  std::vector<std::string> program_rpath_, paths_;
  std::set<std::string> names_;  // Those that have been looked for.
};

}  // namespace barecount
