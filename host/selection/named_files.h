// The files and folders that the user names for a program, and all that lies in those folders.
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
  Path source;       // Where it is on this machine. For a link, its target as the program reads it.

  // NOLINTNEXTLINE(modernize-use-nullptr): it flags the implied 0.
  auto operator<=>(const GivenFile&) const = default;
};

// A file or a folder, as `--file` names it.
GivenFile named_file(const std::string& path, const Path& source);

// In the order of `named`, and in each folder by name. An InputError for a link that leads out of them all,
// and past the limits.
std::vector<GivenFile> list_named_files(const std::vector<GivenFile>& named);

void write_archive(const Path& archive, const std::vector<GivenFile>& files, bool is_for_loader);

}  // namespace barecount
