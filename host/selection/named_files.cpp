#include "host/selection/named_files.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "host/system/process.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

using GivenKind = InputFile::Kind;

class FileLister {
 public:
  FileLister(const std::vector<GivenFile>& named, std::vector<std::string>& notes) : notes_(notes) {
    for (const GivenFile& file : named)
      roots_.try_emplace(real_path(file.source), resolve_path(file.path, file.source).place);
    for (const GivenFile& file : named) {
      const ResolvedPath resolved = resolve_path(file.path, file.source);
      add_way(resolved);
      add(file, resolved.place);
    }
    if (!strays_.empty()) refuse_strays();
  }

  std::vector<GivenFile> files;

 private:
  void add_way(const ResolvedPath& resolved) {
    for (const GivenFile& step : resolved.way) {
      if (steps_.insert(step.path).second) append(step);
    }
  }

  void add(const GivenFile& file, const Path& place) {
    const Path source = file.kind == GivenKind::Link ? file.target : real_path(file.source).native();
    const auto [earlier, is_new] = sources_.try_emplace(place.native(), source.native());
    if (!is_new && earlier->second == source.native()) return;
    if (!is_new) throw clash_error(earlier->second, source, place);
    append(file);
    if (file.kind == GivenKind::Folder) add_entries_of(file, place);
  }

  void append(const GivenFile& file) {
    if (file.path.size() > kMaxPathBytes)
      throw InputError{fmt::format("{} is longer than a path may be", file.path)};
    files.push_back(file);
    if (file.kind == GivenKind::File) bytes_ += file_size(file.source);
    if (files.size() > kMaxInputFiles || bytes_ > kMaxInputBytes) {
      throw InputError{fmt::format("the named files pass the limit of {} files and {} MiB at {}: name fewer",
                                   kMaxInputFiles, kMaxInputBytes >> 20, file.path)};
    }
  }

  void add_entries_of(const GivenFile& folder, const Path& place) {
    std::error_code error;
    const std::set<std::filesystem::directory_entry> entries{
        std::filesystem::directory_iterator{folder.source, error}, {}};
    if (error) throw InputError{fmt::format("cannot list {}: {}", folder.source.string(), error.message())};
    for (const auto& entry : entries) {
      const Path name = entry.path().filename(), path = folder.path / name;
      if (entry.is_symlink()) {
        add({GivenKind::Link, path, entry.path(), true, target_of(entry.path(), path)}, place / name);
      } else if (entry.is_other()) {
        notes_.push_back(
            fmt::format("{} is left out, since it is a socket, a pipe or a device", shell_quoted({path})));
      } else {
        add({entry.is_directory() ? GivenKind::Folder : GivenKind::File, path, entry.path()}, place / name);
      }
    }
  }

  // The link's own text, unless that would lead elsewhere for the program.
  Path target_of(const Path& link, const Path& path) {
    Path text = read_symlink(link);
    std::error_code dangles;
    const Path target = canonical(link, dangles);
    if (dangles) return text;
    for (Path above = target;; above = above.parent_path()) {
      if (const auto root = roots_.find(above); root != roots_.end()) {
        Path place = target == above ? root->second : root->second / target.lexically_relative(above);
        ResolvedPath resolved = resolve_path(path, link);
        if (resolved.place != place) return place;
        std::erase_if(resolved.way, [&](const GivenFile& step) { return step.source == link; });
        add_way(resolved);
        return text;
      }
      if (above == above.parent_path()) break;
    }
    if (strays_.empty()) first_stray_link_ = link;
    strays_.insert(target);
    return text;
  }

  [[noreturn]] void refuse_strays() const {
    constexpr size_t kMostShown = 20;
    std::vector<std::string> options;
    for (const std::string& stray : strays_) {
      if (options.size() < 2 * kMostShown) options.insert(options.end(), {"--file", stray});
    }
    throw InputError{fmt::format(
        "{} is a link that leaves the named folders: if the program may read {}, add {}", first_stray_link_,
        strays_.size() == 1 ? "its target"
        : strays_.size() <= kMostShown
            ? "what the links lead to"
            : fmt::format("the first {} of the links' {} targets", kMostShown, strays_.size()),
        shell_quoted(options))};
  }

  std::vector<std::string>& notes_;
  std::map<Path, Path> roots_;  // Where the program finds each of the named, by its real path.
  // By where the program finds them. A Path is many times as large as a string.
  std::map<std::string, std::string> sources_;
  std::set<std::string> steps_, strays_;
  std::string first_stray_link_;
  uint64_t bytes_ = 0;
};

}  // namespace

GivenFile named_file(const std::string& path, const Path& source) {
  std::error_code error;
  const auto kind = status(source, error).type();
  if (error || path.empty()) {
    throw InputError{fmt::format("cannot read '{}': {}; check the path", path, error.message())};
  }
  if (kind == std::filesystem::file_type::directory) return {GivenKind::Folder, path, source};
  if (kind != std::filesystem::file_type::regular)
    throw InputError{fmt::format("{} is a device or a pipe: name a regular file", path)};
  return {GivenKind::File, path, source};
}

std::vector<GivenFile> list_named_files(const std::vector<GivenFile>& named,
                                        std::vector<std::string>& notes) {
  return std::move(FileLister{named, notes}.files);
}

std::optional<GivenFile> file_behind_link(const std::string& argument, const std::vector<GivenFile>& named) {
  if (argument.find("/../") == std::string::npos) return std::nullopt;
  const auto seeming = std::ranges::find(named, Path{argument}.lexically_normal(), [](const GivenFile& file) {
    return Path{file.path}.lexically_normal();
  });
  if (seeming == named.end()) return std::nullopt;
  const Path source = start_of(seeming->path, seeming->source) / argument;
  std::error_code missing;
  if (!is_regular_file(source, missing) || equivalent(source, seeming->source, missing)) return std::nullopt;
  return GivenFile{GivenKind::File, argument, source};
}

}  // namespace barecount
