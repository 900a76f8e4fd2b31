// An event as a user names it, and as one CPU counts it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/base/result.h"
#include "kernel/core/events/names.h"

namespace barecount {

inline constexpr size_t kMaxEvents = 256;  // In one list.

// Bit i is general counter i; bit 32 + j is Intel's fixed counter j.
using CounterMask = uint64_t;
inline constexpr unsigned kFirstFixedCounter = 32;
inline constexpr CounterMask kGeneralCounters = 0xFFFF'FFFF;

enum class Rings : uint8_t { User, Kernel, Both };

// What one counter is set to.
struct CounterEvent {
  uint64_t code = 0;  // As perf's rNNN takes it: no ring, enable or interrupt bits.
  CounterMask counters = 0;
  Rings rings = Rings::User;
  std::optional<Portable> meaning = {};  // What this code counts on this CPU, if a portable event says it.
  std::string_view caveat = {};          // Set where the code is only a near relative of that event.
  bool speculative = false;              // It may count work that never retires.
  uint64_t tagger = 0;  // NetBurst: the code of the event that marks the uops which this one counts.

  bool operator==(const CounterEvent&) const = default;
};

// One event, or the difference of two that are counted in the same pass.
struct ResolvedEvent {
  CounterEvent plus;
  std::optional<CounterEvent> minus;
};

using EventList = FixedVector<std::string_view, kMaxEvents>;

// Splits a list and checks each item as far as that is possible without knowing the CPU.
Result<EventList> parse_event_list(std::string_view list);

// An item's name in reports: the user's spelling.
Text<200> event_label(std::string_view item);

}  // namespace barecount
