// --asm: a program around a few instructions, built as nanoBench builds it.
#pragma once

#include <string>
#include <vector>

#include "host/system/files.h"

namespace barecount {

inline constexpr unsigned kMaxUnroll = 1'000'000, kMaxLoops = 1'000'000'000;

// Each code runs at each number of copies.
struct Snippets {
  std::vector<std::string> codes;
  std::string init;
  std::vector<unsigned> unrolls{1000};
  unsigned loops = 0, ring = 3;
};

struct Snippet {
  std::string code, init;  // Intel syntax, with ; or a line end between instructions.
  unsigned unroll;
  unsigned loops;  // 0 leaves the loop out.
  unsigned ring;
};

// Returns the program's file, in `folder`. An InputError points at the user's text.
Path build_snippet(const Snippet& snippet, const Path& folder);

// Its start, on one line.
std::string summary_of_snippet(std::string_view code);

}  // namespace barecount
