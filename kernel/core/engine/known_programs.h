// The programs of known length in bench/calibration. They are part of the kernel's file, so that no change to
// a stick can remove them.
#pragma once

#include <cstdint>

#include "kernel/core/engine/sample.h"

namespace barecount {

inline constexpr int64_t kCalibrationCalls = 16;  // CALLS in bench/calibration/known.inc

struct KnownPrograms {
  struct OfWidth {
    Program proof, exits;
    PerCrossing<Program> crossings;  // An i386 program has no SYSCALL.
  };

  OfWidth bits32, bits64;

  const OfWidth& of(Width width) const { return width == Width::Bits64 ? bits64 : bits32; }
};

// What `program` says of the event. Its counts are those of ring 3 alone.
inline std::optional<int64_t> stated_count(const Program& program, const CounterEvent& event) {
  if (!event.meaning || event.rings != Rings::User) return std::nullopt;
  const auto count = program.expected(name_of(event.meaning));
  return count ? std::optional{static_cast<int64_t>(*count)} : std::nullopt;
}

inline std::optional<int64_t> stated_count(const Program& program, const ResolvedEvent& event) {
  const auto plus = stated_count(program, event.plus);
  const auto minus = event.minus ? stated_count(program, *event.minus) : 0;
  if (!plus || !minus) return std::nullopt;
  return static_cast<int64_t>(static_cast<uint64_t>(*plus) - static_cast<uint64_t>(*minus));
}

}  // namespace barecount
