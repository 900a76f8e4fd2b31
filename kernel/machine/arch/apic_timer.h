// The two interrupts that a sample can ask for: the APIC's one-shot timer, and a counter's overflow.
#pragma once

#include <cstdint>

#include "kernel/machine/platform/local_apic.h"

namespace barecount {

// The highest priority class, so that the task priority can shut out every device.
inline constexpr unsigned kTimerVector = 0xF0, kOverflowVector = 0xF1, kSpuriousVector = 0xFF;

class ApicTimer {
 public:
  explicit ApicTimer(LocalApic& apic) : apic_(apic) {}

  // False if there is no APIC, or its timer stands still.
  bool works();

  // Also takes any interrupt that the core has latched, so that the program does not.
  void open();
  // No sooner than `ticks` of the time-stamp counter from now. False if it cannot wait so long.
  bool fire_after(uint64_t ticks);
  void unmask_overflow();
  void acknowledge();
  // Ends an interrupt that may have come from the PIC or from the APIC.
  void dismiss_interrupt();
  // Leaves the APIC as open() found it, with nothing of ours pending.
  void close();

 private:
  void measure_rate();
  void drain();

  LocalApic& apic_;
  std::optional<uint64_t> counts_per_span_;
  std::array<uint32_t, 5> found_{};  // The registers that we change, as open() found them.
};

}  // namespace barecount
