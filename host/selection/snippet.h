// --asm: a program around a few instructions, built as nanoBench builds it.
#pragma once

#include <optional>
#include <string>

#include "host/system/files.h"

namespace barecount {

inline constexpr unsigned kMaxUnroll = 1'000'000, kMaxLoops = 1'000'000'000;

struct Snippet {
  std::optional<std::string> code;  // Intel syntax, with ; or a line end between instructions.
  std::string init;
  unsigned unroll = 1000;
  unsigned loops = 0;  // 0 leaves the loop out.
};

// Returns the program's file, in `folder`. An InputError points at the user's text.
Path build_snippet(const Snippet& snippet, const Path& folder);

}  // namespace barecount
