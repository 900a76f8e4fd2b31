// The event select register, which every PMU but NetBurst's shares. Linux's asm/perf_event.h.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/bits.h"
#include "kernel/core/events/event.h"

namespace barecount::select_bits {

inline constexpr uint64_t kUser = bit(16), kKernel = bit(17), kEdge = bit(18), kPinControl = bit(19),
                          kInterrupt = bit(20), kAnyThread = bit(21), kEnable = bit(22), kInvert = bit(23);
inline constexpr uint64_t kInTransaction = bit(32), kCheckpointed = bit(33), kEqual = bit(36);
inline constexpr uint64_t kUmask2 = uint64_t{0xFF} << 40;
inline constexpr uint64_t kAmdHighEvent = uint64_t{0xF} << 32;
inline constexpr unsigned kCmaskShift = 24;

// The driver's own bits, which are no part of an event's code.
inline constexpr uint64_t kControl = kUser | kKernel | kInterrupt | kEnable;
// Event, unit mask, edge, pin control, invert and counter mask.
inline constexpr uint64_t kCommon = 0xFF00'FFFF | kEdge | kPinControl | kInvert;

// An event of up to 12 bits (AMD) and a unit mask of up to 16 (Intel).
constexpr uint64_t encode(uint64_t event, uint64_t umask = 0) {
  return (event & 0xFF) | (umask & 0xFF) << 8 | (event >> 8) << 32 | (umask >> 8) << 40;
}
static_assert(encode(0x1C0, 0x07) == 0x1'0000'07C0);

// With the enable bit clear.
constexpr uint64_t value_for(const CounterEvent& event) {
  return event.code | (event.rings != Rings::Kernel ? kUser : 0) | (event.rings != Rings::User ? kKernel : 0);
}

}  // namespace barecount::select_bits
