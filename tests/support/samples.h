// Inputs in other tools' formats. tests/samples/README.md describes them.
#pragma once

#include <stdexcept>
#include <vector>

#include "host/system/files.h"

namespace barecount::testing {

// The files of tests/samples/KIND, and of a larger collection beside the checkout if there is one.
inline std::vector<Path> sample_files(const Path& kind) {
  std::vector<Path> files = files_in("tests/samples" / kind);
  if (files.empty()) throw std::runtime_error{"no files in tests/samples/" + kind.string()};
  for (const Path& more : files_in("../shared/samples" / kind)) files.push_back(more);
  return files;
}

}  // namespace barecount::testing
