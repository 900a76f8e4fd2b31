// A file of this machine that a program is given, and the links through which its path leads.
#pragma once

#include <string>
#include <vector>

#include "host/system/files.h"
#include "kernel/core/program/inputs.h"

namespace barecount {

inline constexpr uint64_t kMaxInputBytes = uint64_t{1} << 30;

struct GivenFile {
  InputFile::Kind kind = InputFile::Kind::File;
  std::string path;  // Where the program finds it.
  Path source;       // Where it is on this machine.
  bool is_named = true;
  std::string target = {};  // Of a link, as the program reads it.

  // NOLINTNEXTLINE(modernize-use-nullptr): it flags the implied 0.
  auto operator<=>(const GivenFile&) const = default;
};

struct ResolvedPath {
  std::vector<GivenFile> way;  // Each link that it follows, and each folder that it leaves by "..".
  Path place;                  // Where it ends in the program's tree: absolute, and with no links.
};

// The folder of this machine from which `path` leads to `source`, such as that of a plan.
Path start_of(const std::string& path, const Path& source);

// Follows `path` as Linux does. It leads to `source` on this machine. The links in /proc and /dev depend on
// the process that reads them, so they are taken for the files that they lead to.
ResolvedPath resolve_path(const std::string& path, const Path& source);

// For two files that would have one place.
InputError clash_error(const Path& first, const Path& second, const Path& place);

// Its times and permissions go with each file that the user has named.
void write_archive(const Path& archive, const std::vector<GivenFile>& files);

}  // namespace barecount
