// What an image holds for a list of jobs, beside the kernels and their loader.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/selection/selection.h"

namespace barecount {

inline constexpr uint64_t kMiB = 1 << 20;

struct ImageContents {
  // By their paths in the image: the files to copy, and those that are made here, such as plan.txt.
  std::map<Path, Path> files;
  std::map<Path, std::string> texts;
  uint64_t least_bytes = 0;  // Of the partition.

  size_t size() const { return files.size() + texts.size(); }
  uint64_t bytes() const;
};

// For one boot in QEMU: it has no menu, and saves nothing.
ImageContents contents_for(const std::vector<Job>& jobs);

// For a stick: also every bundled suite and program, the slots, and room for the user's own programs.
ImageContents stick_contents_for(const Jobs& jobs);

}  // namespace barecount
