// The files whose code a process has mapped, from /proc/PID/maps. proc(5).
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "kernel/core/program/code_map.h"

namespace barecount::under_linux {

inline constexpr std::string_view kVdso = "[vdso]";

// Keeps each file that it has read, and so the texts that it has given to a CodeMap.
class MappedFiles {
 public:
  std::vector<CodeMap::Mapping> code_mappings(pid_t task, CodeMap& map);

 private:
  struct File {
    std::string path, bytes, hash;
  };

  const File& file_at(pid_t task, std::string_view identity, std::string_view path);

  std::map<std::string, File> files_;  // By device, inode and path.
};

}  // namespace barecount::under_linux
