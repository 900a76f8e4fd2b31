// A program's output in one sample, and the system calls and files that it asked for in vain.
#pragma once

#include <cstdint>

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/base/text.h"
#include "kernel/core/program/elf.h"

namespace barecount {

inline constexpr size_t kMaxOutputBytes = size_t{64} << 10;
inline constexpr size_t kMaxUnservedCalls = 64, kMaxMissingFiles = 8;

struct UnservedCall {
  Width abi = Width::Bits64;
  uint64_t number = 0;
  uint64_t calls = 0;
  Text<120> path;  // The first file that it was asked for.
};

struct MissingFile {
  Text<120> path;
  bool may_matter = false;  // Even to a program that ends well.
};

struct Transcript {
  FirstBytes<kMaxOutputBytes> output;
  uint64_t output_bytes = 0;  // All that it wrote, kept or not.
  FixedVector<UnservedCall, kMaxUnservedCalls> unserved;
  uint64_t unlisted_calls = 0;                         // Unserved calls past that list's end.
  FixedVector<MissingFile, kMaxMissingFiles> missing;  // The last ones.
  FixedVector<std::string_view, 12> notes;  // What may make its counts differ from those on another source.

  void clear() {
    output.clear();
    unserved.clear();
    missing.clear();
    output_bytes = unlisted_calls = 0;
    notes.clear();
  }

  // `text` must outlive this object.
  void note(std::string_view text) {
    if (std::ranges::find(notes, text) == notes.end()) notes.push_back(text);
  }

  void note_unserved(Width abi, uint64_t number, std::string_view path) {
    for (UnservedCall& call : unserved) {
      if (call.abi == abi && call.number == number) {
        ++call.calls;
        return;
      }
    }
    if (!unserved.push_back({abi, number, 1, Text<120>::of(path)})) ++unlisted_calls;
  }

  void note_missing(std::string_view path, bool may_matter);
  // A search for a file of that name has ended well.
  void note_found(std::string_view path);
};

}  // namespace barecount
