// ld.so(8), and musl's ldso/dynlink.c.
#include "host/selection/libraries.h"

#include <fmt/core.h>

#include "kernel/core/base/enum_array.h"
#include "kernel/core/program/layout.h"

namespace barecount {
namespace {

constexpr size_t kMaxSearchFolders = 4096, kMaxExpansions = 256;

// Debian's, and then those of other distributions. They are the values of $LIB, and lie in / and /usr.
std::vector<std::string> library_folders(Width width) {
  if (width == Width::Bits32) return {"lib/i386-linux-gnu", "lib32", "lib"};
  return {"lib/x86_64-linux-gnu", "lib64", "lib"};
}

// glibc looks in these below each folder, as far as the CPU allows. Before 2.37 they nest four deep.
constexpr auto kCpuFolders = name_list("glibc-hwcaps", "x86-64-v4", "x86-64-v3", "x86-64-v2", "tls",
                                       "haswell", "xeon_phi", "avx512_1", "x86_64", "i686", "i586", "sse2");
constexpr unsigned kCpuFolderDepth = 4;

std::string in_folder(const std::string& folder, std::string_view name) {
  return fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
}

}  // namespace

LibrarySearch::LibrarySearch(LibrarySource& source, std::map<std::string, std::string> environment)
    : source_(source), environment_(std::move(environment)) {}

void LibrarySearch::add_program(const Program& program, const Path& path) {
  width_ = program.width;
  program_ = path;
  const std::string loader_path{program.loader_path};
  const Result<ElfReader> loader = ElfReader::open(as_bytes(source_.file(loader_path).value_or("")));
  if (!loader.ok() || loader.value().width != width_)
    throw InputError{fmt::format("its loader, {}, is not on this machine: install it", loader_path)};
  value_or_refuse(parse_loader(loader.value().file, address_space_end(width_)),
                  "its loader, " + loader_path + ": ");
  add_file(loader_path);
  names_.insert(read_dynamic_section(loader.value()).name);

  const auto settings_in = [&](const std::string& file) {
    const std::optional<std::string_view> text = source_.file(file);
    if (text) add_file(file);
    return text.value_or("");
  };
  const Path loader_name = Path{loader_path}.filename();
  is_musl_ = loader_name.native().starts_with("ld-musl");
  if (is_musl_) {
    add_folders(settings_in("/etc/" + loader_name.stem().stem().string() + ".path"), ":\n", path);
    add_folder("/usr/local/lib");
  } else {
    cache_ = read_loader_cache(settings_in("/etc/ld.so.cache"));
    add_needs(settings_in("/etc/ld.so.preload"), ": \t\n", path, false);
  }
  add_folders(environment_["LD_LIBRARY_PATH"], is_musl_ ? ":\n" : ":;", path);
  add_needs_of(path, read_dynamic_section(value_or_refuse(ElfReader::open(program.file))), true);
  add_needs(environment_["LD_PRELOAD"], ": ", path, true);
  add_needs(environment_["LD_AUDIT"], ":", path, false);
  for (const std::string& folder : library_folders(width_)) {
    for (const char* above : {"/", "/usr/"}) add_folder(above + folder);
  }
  search();
  for (const Need& need : needs_) {
    if (need.user.empty() || need.is_found || provided_.contains(need.name)) continue;
    throw InputError{
        fmt::format("{} needs {}, which is not on this machine: install it, or name its folder with "
                    "--env LD_LIBRARY_PATH=FOLDER",
                    need.user, need.name)};
  }
}

void LibrarySearch::add_modules(const std::vector<GivenFile>& modules) {
  for (const GivenFile& module : modules) {
    const Result<ElfReader> elf = ElfReader::open(as_bytes(source_.file(module.source).value_or("")));
    if (!elf.ok() || elf.value().width != width_) continue;
    places_.emplace(resolve_path(module.path, module.source).place, real_path(module.source));
    add_needs_of(module.path, read_dynamic_section(elf.value()), false);
    // By its bare name, dlopen may come to another copy first.
    add_needs(Path{module.path}.filename().native(), "", module.path, false);
  }
  search();
}

// Whether it is new. Several paths may lead to one file, which is brought once.
bool LibrarySearch::add_way(const std::string& path, InputFile::Kind kind) {
  const ResolvedPath resolved = resolve_path(path, path);
  for (const GivenFile& step : resolved.way) {
    if (steps_.insert(step.path).second) files_.push_back(step);
  }
  if (!places_.emplace(resolved.place, real_path(path)).second) return false;
  if (files_.size() >= kMaxInputFiles / 2 || path.size() > kMaxPathBytes)
    throw InputError{fmt::format("its libraries are too many, or lie too deep, at {}", path)};
  files_.push_back({kind, path, path, false});
  return true;
}

bool LibrarySearch::add_file(const std::string& path) { return add_way(path, InputFile::Kind::File); }

// Even an empty one changes the loader's work.
void LibrarySearch::add_folder(const std::string& folder, unsigned depth) {
  if (!tried_folders_.insert(folder).second || !source_.is_folder(folder)) return;
  if (folders_.size() == kMaxSearchFolders)
    throw InputError{fmt::format("its loader would search more than {} folders", kMaxSearchFolders)};
  if (!add_way(folder, InputFile::Kind::Folder)) return;
  folders_.push_back(folder);
  for (const std::string_view name : kCpuFolders) {
    if (!is_musl_ && depth < kCpuFolderDepth) add_folder(in_folder(folder, name), depth + 1);
  }
}

// An empty item, even a last one, is the working folder.
void LibrarySearch::add_folders(std::string_view list, std::string_view separators, const Path& user) {
  if (!is_musl_ && !list.empty() && separators.find(list.back()) != std::string_view::npos) add_folder(".");
  while (!list.empty()) {
    for (const std::string& folder : expansions_of(std::string{take_until(list, separators)}, user))
      add_folder(folder.empty() ? "." : folder);
  }
}

void LibrarySearch::add_needs(std::string_view list, std::string_view separators, const Path& user,
                              bool is_certain) {
  while (!list.empty()) {
    const std::vector<std::string> names = expansions_of(std::string{take_until(list, separators)}, user);
    for (const std::string& name : names) {
      // musl's loader is its C library.
      if (name.empty() || (is_musl_ && name.starts_with("libc.")) || !names_.insert(name).second) continue;
      if (needs_.size() == kMaxLibraries)
        throw InputError{fmt::format("it needs more than {} libraries", kMaxLibraries)};
      needs_.push_back({name, is_certain && names.size() == 1 ? user.filename() : ""});
    }
  }
}

void LibrarySearch::add_needs_of(const Path& user, const DynamicSection& section, bool is_certain) {
  provided_.insert(section.name);
  for (const std::string& list : section.search_paths) add_folders(list, ":", user);
  for (const std::string& name : section.needed) add_needs(name, "", user, is_certain);
  for (const std::string& list : section.optional) add_needs(list, ":", user, false);
}

// With each value that the loader may give to $ORIGIN, $LIB and $PLATFORM.
std::vector<std::string> LibrarySearch::expansions_of(const std::string& text, const Path& user) {
  const std::pair<std::string, std::vector<std::string>> tokens[] = {
      {"ORIGIN", {user.has_parent_path() ? user.parent_path() : "."}},
      {"LIB", library_folders(width_)},
      {"PLATFORM", {"x86_64", "haswell", "xeon_phi", "i686", "i586"}}};
  std::vector<std::string> expansions{""};
  for (std::string_view rest = text; !rest.empty();) {
    std::vector<std::string> values{std::string{rest.substr(0, rest.find('$', 1))}};
    size_t length = values.front().size();
    for (const auto& [token, its_values] : tokens) {
      const char after = rest.size() > token.size() + 1 ? rest[token.size() + 1] : '/';
      const bool is_bare =
          rest.starts_with('$' + token) && std::isalnum(static_cast<uint8_t>(after)) == 0 && after != '_';
      if (!is_bare && !rest.starts_with("${" + token + '}')) continue;
      values = its_values;
      length = token.size() + (is_bare ? 1 : 3);
      // The loader finds the program's folder there.
      if (token == "ORIGIN" && user == program_ && !std::exchange(uses_program_path_, true))
        files_.push_back({InputFile::Kind::Link, "/proc/self/exe", program_, false, program_});
    }
    rest.remove_prefix(length);
    if (expansions.size() * values.size() > kMaxExpansions)
      throw InputError{fmt::format("{} has too many variables in {}", user.string(), text)};
    for (const std::string& start : std::exchange(expansions, {})) {
      for (const std::string& value : values) expansions.push_back(start + value);
    }
  }
  return expansions;
}

// A library may bring more needs, and more folders for those that came before.
void LibrarySearch::search() {
  for (size_t folders = SIZE_MAX; std::exchange(folders, folders_.size()) != folders_.size();) {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t index = 0; index < needs_.size(); ++index) search_for(needs_[index]);
  }
}

void LibrarySearch::search_for(Need& need) {
  std::vector<std::string> paths;
  if (need.name.find('/') != std::string::npos) {
    paths = {need.name};
  } else {
    for (auto [entry, end] = cache_.equal_range(need.name); entry != end; ++entry)
      paths.push_back(entry->second);
    while (need.folders_searched < folders_.size())
      paths.push_back(in_folder(folders_[need.folders_searched++], need.name));
  }
  std::vector<std::pair<std::string, DynamicSection>> found;
  for (const std::string& path : paths) {
    const std::optional<std::string_view> bytes = source_.file(path);
    const Result<ElfReader> elf = ElfReader::open(as_bytes(bytes.value_or("")));
    // The loader passes over a library of the other width, but stops at a file that is none.
    if (!bytes || (elf.ok() && elf.value().width != width_)) continue;
    need.is_found = true;
    need.copies += add_file(path) ? 1 : 0;
    // $ORIGIN is the folder of the link, so each path to a file counts.
    if (elf.ok()) found.emplace_back(path, read_dynamic_section(elf.value()));
  }
  for (const auto& [path, section] : found)
    add_needs_of(path, section, !need.user.empty() && need.copies == 1);
}

}  // namespace barecount
