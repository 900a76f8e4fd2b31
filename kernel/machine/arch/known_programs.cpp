#include "kernel/machine/arch/known_programs.h"

#include "kernel/machine/arch/fault.h"

// Each file follows its size, and starts at a multiple of 8 bytes.
extern "C" const uint64_t known_files_32[], known_files_64[];

namespace barecount {
namespace {

constinit std::optional<KnownPrograms> programs;

Program take_program(const uint64_t*& next) {
  const auto size = static_cast<size_t>(*next++);
  const Result<Program> program = parse_program({reinterpret_cast<const uint8_t*>(next), size});
  if (!program.ok()) stop("the kernel's file is damaged: write the image again");
  next += (size + 7) / 8;
  return program.value();
}

void take_programs(const uint64_t* next, Width width, KnownPrograms::OfWidth& known) {
  known.proof = take_program(next);
  known.exits = take_program(next);
  for (const Crossing crossing : kCrossings) {
    if (crossing != Crossing::Syscall || width == Width::Bits64)
      known.crossings[crossing] = take_program(next);
  }
}

}  // namespace

const KnownPrograms& known_programs() {
  programs.emplace();
  take_programs(known_files_32, Width::Bits32, programs->bits32);
  take_programs(known_files_64, Width::Bits64, programs->bits64);
  return *programs;
}

}  // namespace barecount
