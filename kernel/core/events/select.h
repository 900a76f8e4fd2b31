// The event select register, which every PMU but NetBurst's shares. Linux's asm/perf_event.h.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/bits.h"
#include "kernel/core/events/event.h"

namespace barecount {

// IA32_PERFEVTSELx, and AMD's PERF_CTL. An event has up to 12 bits on AMD, and a unit mask up to 16 on Intel.
struct EventSelect {
  uint64_t event = 0, umask = 0, cmask = 0;
  bool user = false, kernel = false, edge = false, pin_control = false, interrupt = false, any_thread = false,
       enable = false, invert = false, in_transaction = false, checkpointed = false, equal = false;

  constexpr uint64_t encode() const {
    constexpr auto at = [](unsigned position, uint64_t value) { return value << position; };
    return at(0, event & 0xFF) | at(8, umask & 0xFF) | at(16, user) | at(17, kernel) | at(18, edge) |
           at(19, pin_control) | at(20, interrupt) | at(21, any_thread) | at(22, enable) | at(23, invert) |
           at(24, cmask) | at(32, event >> 8) | at(32, in_transaction) | at(33, checkpointed) |
           at(36, equal) | at(40, umask >> 8);
  }
};
static_assert(EventSelect{.event = 0x2E, .umask = 0x41, .user = true, .kernel = true, .enable = true}
                  .encode() == 0x43'412E);
static_assert(EventSelect{.event = 0x0E, .umask = 0x01, .cmask = 1, .invert = true}.encode() == 0x180'010E);
static_assert(EventSelect{.event = 0x1C0, .umask = 0x07}.encode() == 0x1'0000'07C0);

namespace select_bits {

constexpr uint64_t encode(uint64_t event, uint64_t umask = 0) { return EventSelect{event, umask}.encode(); }
constexpr uint32_t event_of(uint64_t code) { return field(code, 7, 0); }
constexpr uint32_t amd_event_of(uint64_t code) { return field(code, 35, 32) << 8 | event_of(code); }
constexpr uint32_t umask_of(uint64_t code) { return field(code, 15, 8); }

// clang-format off
inline constexpr uint64_t
    kUser = EventSelect{.user = true}.encode(), kKernel = EventSelect{.kernel = true}.encode(),
    kEdge = EventSelect{.edge = true}.encode(), kPinControl = EventSelect{.pin_control = true}.encode(),
    kInterrupt = EventSelect{.interrupt = true}.encode(), kAnyThread = EventSelect{.any_thread = true}.encode(),
    kEnable = EventSelect{.enable = true}.encode(), kInvert = EventSelect{.invert = true}.encode(),
    kInTransaction = EventSelect{.in_transaction = true}.encode(), kEqual = EventSelect{.equal = true}.encode(),
    kCheckpointed = EventSelect{.checkpointed = true}.encode(), kUmask2 = encode(0, 0xFF00), kAmdHighEvent = encode(0xF00);
// clang-format on

// The driver's own bits, which are no part of an event's code, and those of a code that every CPU has.
inline constexpr uint64_t kControl = kUser | kKernel | kInterrupt | kEnable;
inline constexpr uint64_t kCommon = EventSelect{0xFF, 0xFF, 0xFF}.encode() | kEdge | kPinControl | kInvert;

// With the enable bit clear.
constexpr uint64_t value_for(const CounterEvent& event) {
  return event.code | (event.rings != Rings::Kernel ? kUser : 0) | (event.rings != Rings::User ? kKernel : 0);
}

}  // namespace select_bits
}  // namespace barecount
