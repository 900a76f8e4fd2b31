// Where the kernels, GRUB, the benchmarks and the model's plugin are.
#pragma once

#include "host/system/files.h"
#include "kernel/core/program/elf.h"

namespace barecount {

// lib/barecount beside the executable, or ../lib/barecount once installed.
Path library_folder();

// A RunError if the file is not in that folder.
Path library_file(const Path& name);

// kernel64.elf or kernel32.elf, read once for the model and the bundle.
struct KernelFile {
  explicit KernelFile(const Path& file) : path(file), bytes(read_file(file, kMaxProgramBytes)) {}

  // A RunError if the file is damaged. The reader points into `bytes`.
  ElfReader elf() const;

  Path path;
  std::string bytes;
};

}  // namespace barecount
