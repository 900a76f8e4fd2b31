// Inputs in other tools' formats. tests/samples/README.md describes them.
#pragma once

#include <stdexcept>
#include <vector>

#include "host/system/files.h"

namespace barecount::testing {

// The files of tests/samples/KIND.
inline std::vector<Path> sample_files(const Path& kind) {
  std::vector<Path> files = files_in("tests/samples" / kind);
  if (files.empty()) throw std::runtime_error{"no files in tests/samples/" + kind.string()};
  return files;
}

// Intel's family 6, model 0xEE, which no table knows.
inline std::string dump_of_unknown_cpu(const TemporaryFolder& folder) {
  constexpr std::string_view kHaswell = "eax=0x00040651";
  std::string dump = read_file("tests/samples/cpuid/haswell.txt", 1 << 16);
  write_file(folder / "unknown.txt", dump.replace(dump.find(kHaswell), kHaswell.size(), "eax=0x000e06e0"));
  return folder / "unknown.txt";
}

}  // namespace barecount::testing
