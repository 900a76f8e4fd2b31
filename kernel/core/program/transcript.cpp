#include "kernel/core/program/transcript.h"

namespace barecount {

void Transcript::clear() {
  output.clear();
  unserved.clear();
  unserved_paths.clear();
  missing.clear();
  notes.clear();
  fixed_answers.clear();
  opened_libraries.clear();
  output_bytes = unlisted_calls = 0;
}

void Transcript::note_unserved(Width abi, uint64_t number, std::string_view path) {
  for (UnservedCall& call : unserved) {
    if (call.abi == abi && call.number == number) {
      ++call.calls;
      return;
    }
  }
  if (!unserved.try_push_back({abi, number, 1, path.empty() ? "" : unserved_paths.add(path)}))
    ++unlisted_calls;
}

void Transcript::note_opened(const InputFile& file) {
  if (is_elf(file.bytes) && !opened_libraries.full() &&
      std::ranges::find(opened_libraries, &file) == opened_libraries.end())
    opened_libraries.push_back(&file);
}

}  // namespace barecount
