#include "host/selection/named_files.h"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>

#include "kernel/core/base/checksums.h"
#include "kernel/core/world/file_tree.h"

namespace barecount {
namespace {

using GivenKind = InputFile::Kind;

Path as_the_program_sees(const Path& path) {
  const Path whole = (kWorkingFolder / path).lexically_normal();
  return whole.has_filename() || whole == "/" ? whole : whole.parent_path();
}

class FileLister {
 public:
  explicit FileLister(const std::vector<GivenFile>& named) {
    for (const GivenFile& file : named)
      roots_.try_emplace(canonical(file.source), as_the_program_sees(file.path));
    for (const GivenFile& file : named) add(file);
    if (strays_.empty()) return;
    strays_.erase(std::next(strays_.begin(), std::min<std::ptrdiff_t>(std::ssize(strays_), 4)),
                  strays_.end());
    throw InputError{
        fmt::format("{} is a link that leaves the named folders: if the program may read {}, add --file {}",
                    first_stray_link_, strays_.size() == 1 ? "its target" : "what the links lead to",
                    fmt::join(strays_, " --file "))};
  }

  std::vector<GivenFile> files;

 private:
  void add(const GivenFile& file) {
    if (file.path.size() > kMaxPathBytes)
      throw InputError{fmt::format("{} is longer than a path may be", file.path)};
    const Path source = file.kind == GivenKind::Link ? file.source : canonical(file.source);
    const auto [earlier, is_new] =
        sources_.try_emplace(as_the_program_sees(file.path).native(), source.native());
    // A link in a named folder may be named too.
    if (!is_new && (earlier->second == source.native() || file.kind == GivenKind::Link ||
                    links_.contains(earlier->first)))
      return;
    if (!is_new) {
      throw InputError{fmt::format("{} and {} would both be {} to the program: name one by its absolute path",
                                   earlier->second, source.string(), earlier->first)};
    }
    if (file.kind == GivenKind::Link) links_.insert(earlier->first);
    files.push_back(file);
    if (file.kind == GivenKind::File) bytes_ += file_size(source);
    if (files.size() > kMaxInputFiles || bytes_ > kMaxInputBytes) {
      throw InputError{fmt::format("the named files pass the limit of {} files and {} MiB at {}: name fewer",
                                   kMaxInputFiles, kMaxInputBytes >> 20, file.path)};
    }
    if (file.kind == GivenKind::Folder) add_entries_of(file);
  }

  // Sockets, pipes and devices hold no bytes to bring along.
  void add_entries_of(const GivenFile& folder) {
    std::error_code error;
    const std::set<std::filesystem::directory_entry> entries{
        std::filesystem::directory_iterator{folder.source, error}, {}};
    if (error) throw InputError{fmt::format("cannot list {}: {}", folder.source.string(), error.message())};
    for (const auto& entry : entries) {
      const Path path = folder.path / entry.path().filename();
      if (entry.is_symlink()) {
        add({GivenKind::Link, path, target_of(entry.path(), path)});
      } else if (!entry.is_other()) {
        add({entry.is_directory() ? GivenKind::Folder : GivenKind::File, path, entry.path()});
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
        const Path seen = as_the_program_sees(root->second / target.lexically_relative(above));
        return as_the_program_sees(path.parent_path() / text) == seen ? text : seen;
      }
      if (above == above.parent_path()) break;
    }
    if (strays_.empty()) first_stray_link_ = link;
    strays_.insert(target);
    return text;
  }

  std::map<Path, Path> roots_;  // Where the program finds each of the named, by its real path.
  std::map<std::string, std::string>
      sources_;  // By where the program finds them. A Path is many times as large.
  std::set<std::string> links_;
  std::set<std::string> strays_;
  std::string first_stray_link_;
  uint64_t bytes_ = 0;
};

struct FileSink final : Sink {
  explicit FileSink(const Path& path) : stream(path, std::ios::binary) {}
  void write(std::string_view text) override { stream << text; }
  std::ofstream stream;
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

std::vector<GivenFile> list_named_files(const std::vector<GivenFile>& named) {
  return std::move(FileLister{named}.files);
}

void write_archive(const Path& archive, const std::vector<GivenFile>& files, bool is_for_loader) {
  FileSink sink{archive};
  put_archive_start(sink, files.size());
  for (const GivenFile& file : files) {
    const std::string bytes = file.kind == GivenKind::File   ? read_file(file.source, kMaxInputBytes)
                              : file.kind == GivenKind::Link ? file.source.native()
                                                             : "";
    put_archived(sink, {file.kind, is_for_loader, file.path, as_bytes(bytes), sha256(as_bytes(bytes))});
  }
  if (!sink.stream.flush()) throw file_error("write", archive);
}

}  // namespace barecount
