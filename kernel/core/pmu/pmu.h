// The performance counters of one core, whatever its make.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/base/result.h"
#include "kernel/core/cpu/cpu_io.h"
#include "kernel/core/cpu/identity.h"
#include "kernel/core/events/core_events.h"
#include "kernel/core/events/event.h"

namespace barecount {

inline constexpr size_t kMaxCountersInPass = 24;

struct Assignment {
  unsigned counter = 0;  // A bit number in a CounterMask.
  CounterEvent event;

  bool operator==(const Assignment&) const = default;
};

// What an event takes up on one counter. Two events fit in a pass if they take up nothing in common.
struct Footprint {
  CounterMask counters = 0;  // Those that hold its count.
  CounterMask helpers = 0;   // Those that must run and are never read, or must stand idle.
  uint64_t registers = 0;    // Anything else, numbered by the driver.

  bool overlaps(const Footprint& other) const {
    return ((counters | helpers) & (other.counters | other.helpers)) != 0 ||
           (registers & other.registers) != 0;
  }
  void add(const Footprint& other) {
    counters |= other.counters;
    helpers |= other.helpers;
    registers |= other.registers;
  }
  void remove(const Footprint& other) {
    counters &= ~other.counters;
    helpers &= ~other.helpers;
    registers &= ~other.registers;
  }
  bool operator==(const Footprint&) const = default;
};

struct PmuDescription {
  Text<48> driver;  // "Intel architectural perfmon v4"
  CounterMask counters = 0;
  FixedVector<Reason, 8> notes;  // What a reader of the counts should know, such as counters found running.
};

// A failure names the register that raised #GP.
class Pmu {
 public:
  virtual const PmuDescription& description() const = 0;
  virtual Text<16> counter_name(unsigned counter) const = 0;
  virtual unsigned width(unsigned counter) const = 0;

  virtual const CoreEvents& events() const = 0;
  // Takes an item of expand_event_lists. A failure says why this CPU cannot count it.
  virtual Result<ResolvedEvent> resolve(std::string_view item) const = 0;
  virtual Footprint footprint(const CounterEvent& event, unsigned counter) const = 0;

  // Selects a pass's events, in place of the last pass's, and leaves their counters stopped.
  virtual Status program(std::span<const Assignment> pass) = 0;
  // Until the next program(), the counter raises its interrupt when it has counted to `count`, below 2^31.
  virtual Status interrupt_at(unsigned counter, uint64_t count) = 0;
  virtual Status start_from_zero() = 0;
  virtual Status stop() = 0;
  virtual Result<uint64_t> read(unsigned counter) = 0;  // Running or stopped.
  // Whether the counter has wrapped since program(). Nothing where the PMU has no such flag.
  virtual std::optional<bool> overflowed(unsigned counter) = 0;
  // Fails if something else has changed a select since program().
  virtual Status verify_selects() = 0;

  // Begins counting SMIs, and returns those of `usable` that this leaves free. Names its means in
  // smi_source(), which is empty where the CPU has none. smi_count() works inside and outside a window.
  virtual CounterMask watch_smis(CounterMask usable) = 0;
  virtual std::string_view smi_source() const = 0;
  virtual uint32_t smi_count() = 0;

 protected:
  ~Pmu() = default;
};

}  // namespace barecount
