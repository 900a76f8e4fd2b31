// A program's output in one sample, and all that it was answered otherwise than under Linux.
#pragma once

#include <cstdint>

#include "kernel/core/base/text_set.h"
#include "kernel/core/program/inputs.h"

namespace barecount {

inline constexpr size_t kMaxOutputBytes = size_t{64} << 10;
inline constexpr size_t kMaxUnservedCalls = 64, kMaxMissingFiles = 256, kMaxNotes = 64;

struct UnservedCall {
  Width abi = Width::Bits64;
  uint64_t number = 0;
  uint64_t calls = 0;
  std::string_view path;  // The first file that it was asked for.
};

struct Transcript {
  FirstBytes<kMaxOutputBytes> output;
  uint64_t output_bytes = 0;  // All that it wrote, kept or not.
  FixedVector<UnservedCall, kMaxUnservedCalls> unserved;
  uint64_t unlisted_calls = 0;                   // Unserved calls past that list's end.
  TextSet<6, 6 * kMaxPathBytes> unserved_paths;  // Three calls of each width have one.
  TextSet<kMaxMissingFiles, 40 << 10> missing;   // Paths that may exist under Linux.
  TextSet<kMaxNotes, 16 << 10> notes;  // What may make its counts differ from those on another source.
  TextSet<32, 512> fixed_answers;      // The calls that have described our machine, and not the user's.
  FixedVector<const InputFile*, kMaxLibraries> opened_libraries;

  void clear();
  void note(const auto&... parts) { notes.add(parts...); }
  void note_unserved(Width abi, uint64_t number, std::string_view path);
  void note_opened(const InputFile& file);
};

}  // namespace barecount
