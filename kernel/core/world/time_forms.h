// The forms in which system calls take and give times.
#pragma once

#include "kernel/core/world/calls.h"

namespace barecount {

inline constexpr uint64_t kNanoseconds = 1'000'000'000, kMicroseconds = 1'000'000;
inline constexpr uint64_t kClockStartMilliseconds = kClockStartSeconds * 1000;

// timeval, timespec, and the timespec of x86-64, for which i386 has a second form of each call.
enum class TimeForm : uint8_t { Micro, Nano, WideNano };

constexpr Width width_of_times(const SystemCall& call, TimeForm form) {
  return form == TimeForm::WideNano ? Width::Bits64 : call.abi;
}

// Linux's uapi/linux/time.h. A negative id is the CPU time of some task.
constexpr bool is_clock(uint64_t argument) {
  constexpr int32_t kUnusedClock = 10, kLastClock = 11;
  const auto id = static_cast<int32_t>(argument);
  return id <= kLastClock && id != kUnusedClock;
}

}  // namespace barecount
