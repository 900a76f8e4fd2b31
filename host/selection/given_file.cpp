#include "host/selection/given_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <deque>
#include <fstream>

#include "kernel/core/base/checksums.h"
#include "kernel/core/world/file_tree.h"

namespace barecount {
namespace {

struct FileSink final : Sink {
  explicit FileSink(const Path& path) : stream(path, std::ios::binary) {}
  void write(std::string_view text) override { stream << text; }
  std::ofstream stream;
};

bool is_made_by_linux(const Path& path) {
  return path.native().starts_with("/proc/") || path.native().starts_with("/dev/");
}

}  // namespace

Path start_of(const std::string& path, const Path& source) {
  const std::string_view whole = source.native();
  return whole.ends_with(path) ? whole.substr(0, whole.size() - path.size()) : source.parent_path();
}

ResolvedPath resolve_path(const std::string& path, const Path& source) {
  const Path start = start_of(path, source);
  ResolvedPath resolved;
  const Path names{path};
  Path here;
  unsigned links = 0;
  for (std::deque<Path> rest{names.begin(), names.end()}; !rest.empty();) {
    const Path name = std::move(rest.front()), next = here / name;
    rest.pop_front();
    if (name.empty() || name == ".") continue;
    if (name == ".." && here.has_filename() && here.filename() != "..") {
      resolved.way.push_back({InputFile::Kind::Folder, here, start / here, false});
      here = here.parent_path();
      continue;
    }
    std::error_code is_no_link;
    const Path target =
        is_made_by_linux(next) || links == kMostLinks ? "" : read_symlink(start / next, is_no_link);
    if (target.empty()) {
      here = next;
      continue;
    }
    ++links;
    resolved.way.push_back({InputFile::Kind::Link, next, start / next, false, target});
    rest.insert(rest.begin(), target.begin(), target.end());
  }
  resolved.place = (kWorkingFolder / here).lexically_normal();
  if (!resolved.place.has_filename()) resolved.place = resolved.place.parent_path();
  return resolved;
}

InputError clash_error(const Path& first, const Path& second, const Path& place) {
  return InputError{fmt::format("{} and {} would both be {} to the program: name one by its absolute path",
                                first.string(), second.string(), place.string())};
}

void write_archive(const Path& archive, const std::vector<GivenFile>& files) {
  FileSink sink{archive};
  put_archive_start(sink, files.size());
  for (const GivenFile& file : files) {
    const bool is_link = file.kind == InputFile::Kind::Link;
    const std::string bytes =
        file.kind == InputFile::Kind::File ? read_file(file.source, kMaxInputBytes) : file.target;
    const Text<64> hash = sha256(as_bytes(bytes));
    InputFile entry{file.kind, file.is_named, file.path, as_bytes(bytes), hash};
    if (struct stat status{}; file.is_named && (is_link ? lstat : stat)(file.source.c_str(), &status) == 0) {
      entry.permissions = status.st_mode & 07777;
      entry.modified = {status.st_mtim.tv_sec, static_cast<uint32_t>(status.st_mtim.tv_nsec)};
    }
    put_archived(sink, entry);
  }
  if (!sink.stream.flush()) throw file_error("write", archive);
}

}  // namespace barecount
