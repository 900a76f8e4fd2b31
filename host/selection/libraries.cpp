#include "host/selection/libraries.h"

#include <fmt/core.h>

#include <deque>

#include "kernel/core/program/layout.h"

namespace barecount {
namespace {

constexpr size_t kMaxLibraries = 4096, kMaxSearchFolders = 1024;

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

// An empty folder in the list is the working folder.
std::vector<std::string> folders_in(std::string_view list, const Path& origin) {
  std::vector<std::string> folders;
  while (!list.empty()) {
    std::string folder{take_until(list, ":")};
    for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(token)) folder.replace(0, token.size(), origin.empty() ? "." : origin.native());
    }
    folders.push_back(folder.empty() ? "." : folder);
  }
  return folders;
}

// Debian's, and then those of distributions with lib64.
std::vector<std::string> system_folders(Width width, bool is_musl) {
  if (is_musl) return {"/lib", "/usr/local/lib", "/usr/lib"};
  if (width == Width::Bits32)
    return {"/lib/i386-linux-gnu", "/usr/lib/i386-linux-gnu", "/lib32", "/usr/lib32", "/lib", "/usr/lib"};
  return {"/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib"};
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
    if (entry->d_tag == DT_NEEDED && section.needed.size() < kMaxLibraries) section.needed.push_back(text());
    if (entry->d_tag == DT_SONAME) section.name = text();
    if (entry->d_tag == DT_RPATH) section.rpath = text();
    if (entry->d_tag == DT_RUNPATH) section.runpath = text();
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

LibrarySearch::LibrarySearch(FileSource source, const std::map<std::string, std::string>& environment)
    : source_(std::move(source)) {
  if (environment.contains("LD_LIBRARY_PATH")) library_path_ = environment.at("LD_LIBRARY_PATH");
  if (environment.contains("LD_PRELOAD")) preloaded_ = environment.at("LD_PRELOAD");
}

std::optional<ElfReader> LibrarySearch::open_library(const std::string& path) const {
  const Result<ElfReader> elf = ElfReader::open(as_bytes(source_(path).value_or("")));
  return elf.ok() && elf.value().width == width_ ? std::optional{elf.value()} : std::nullopt;
}

void LibrarySearch::add_program(const Program& program, const Path& path) {
  width_ = program.width;
  const std::string loader_path{program.loader_path};
  const std::optional<ElfReader> loader = open_library(loader_path);
  if (!loader)
    throw InputError{fmt::format("its loader, {}, is not on this machine: install it", loader_path)};
  value_or_refuse(parse_loader(loader->file, address_space_end(width_)), "its loader, " + loader_path + ": ");
  paths_.push_back(loader_path);
  names_.insert(read_dynamic_section(*loader).name);
  is_musl_ = Path{loader_path}.filename().native().starts_with("ld-musl");
  if (const auto cache = is_musl_ ? std::nullopt : source_(kLoaderCache)) {
    cache_ = read_loader_cache(*cache);
    paths_.emplace_back(kLoaderCache);
  }

  DynamicSection section = read_dynamic_section(value_or_refuse(ElfReader::open(program.file)));
  for (std::string_view rest = preloaded_; !rest.empty();) {
    if (const std::string_view name = take_until(rest, ": "); !name.empty())
      section.needed.emplace_back(name);
  }
  needs_program_path_ = (section.rpath + section.runpath).find("ORIGIN") != std::string::npos;
  if (section.runpath.empty()) program_rpath_ = folders_in(section.rpath, path.parent_path());
  add_needs_of({path, section, {}}, false);
}

void LibrarySearch::add_module(std::string_view bytes, const Path& path) {
  const Result<ElfReader> elf = ElfReader::open(as_bytes(bytes));
  if (elf.ok() && elf.value().width == width_)
    add_needs_of({path, read_dynamic_section(elf.value()), program_rpath_}, true);
}

std::vector<std::string> LibrarySearch::candidates(const std::string& name, const Object& user,
                                                   const std::vector<std::string>& rpath) const {
  if (name.find('/') != std::string::npos) return {name};
  std::vector<std::string> paths;
  const auto add = [&](const std::vector<std::string>& folders) {
    for (const std::string& folder : folders) paths.push_back(fmt::format("{}/{}", folder, name));
  };
  if (user.section.runpath.empty()) add(rpath);
  add(folders_in(library_path_, {}));
  add(folders_in(user.section.runpath, user.path.parent_path()));
  // Which build in glibc-hwcaps the loader prefers depends on the CPU. Without it, it takes the plain one.
  for (auto [entry, end] = cache_.equal_range(name); entry != end; ++entry) {
    if (entry->second.find("/glibc-hwcaps/") == std::string::npos) paths.push_back(entry->second);
  }
  add(system_folders(width_, is_musl_));
  return paths;
}

// Breadth first, as the loader goes. A library inherits the RPATH of those that led to it.
void LibrarySearch::add_needs_of(Object first, bool may_be_missing) {
  for (std::deque<Object> queue{std::move(first)}; !queue.empty(); queue.pop_front()) {
    const Object& user = queue.front();
    std::vector<std::string> rpath =
        folders_in(user.section.runpath.empty() ? user.section.rpath : "", user.path.parent_path());
    rpath.insert(rpath.end(), user.inherited_rpath.begin(), user.inherited_rpath.end());
    if (rpath.size() > kMaxSearchFolders)
      throw InputError{
          fmt::format("{} has more than {} folders in its RPATH", user.path.string(), kMaxSearchFolders)};
    for (const std::string& name : user.section.needed) {
      // musl's loader is its C library.
      if ((is_musl_ && name.starts_with("libc.")) || !names_.insert(name).second) continue;
      const std::vector<std::string> paths = candidates(name, user, rpath);
      const auto found = std::ranges::find_if(
          paths, [&](const std::string& path) { return open_library(path).has_value(); });
      if (found == paths.end()) {
        if (may_be_missing) continue;
        throw InputError{
            fmt::format("{} needs {}, which is not on this machine: install it, or name its folder with "
                        "--env LD_LIBRARY_PATH=FOLDER",
                        user.path.filename().string(), name)};
      }
      if (paths_.size() == kMaxLibraries)
        throw InputError{fmt::format("it needs more than {} libraries", kMaxLibraries)};
      paths_.push_back(*found);
      queue.push_back({*found, read_dynamic_section(*open_library(*found)), rpath});
      names_.insert(queue.back().section.name);
    }
  }
}

}  // namespace barecount
