#include "kernel/machine/arch/apic_timer.h"

#include "kernel/machine/arch/x86.h"
#include "kernel/machine/platform/pic.h"

namespace barecount {
namespace {

using enum ApicRegister;

constexpr uint32_t kDivideBy1 = 0xB, kDivideBy128 = 0xA;
constexpr uint32_t kOurVectors = 1 << (kTimerVector % 32) | 1 << (kOverflowVector % 32);

constexpr ApicRegister kChanged[] = {Divider, LvtTimer, LvtPerfmon, Spurious, TaskPriority};
constexpr uint64_t kSpanTicks = 1 << 22;

}  // namespace

bool ApicTimer::works() {
  if (!counts_per_span_) measure_rate();
  return *counts_per_span_ != 0;
}

// The ticks are read inside the timer's run, so any delay makes the rate too high and the timer late, never
// early.
void ApicTimer::measure_rate() {
  counts_per_span_ = 0;
  if (!apic_.is_present()) return;
  open();
  apic_.write(LvtTimer, kLvtMasked | kTimerVector);
  apic_.write(Divider, kDivideBy1);
  uint64_t least = UINT64_MAX;
  for (unsigned tries = 0; tries < 3; ++tries) {
    apic_.write(InitialCount, UINT32_MAX);
    const uint64_t start = read_ticks();
    uint64_t ticks = 0;
    wait_until([&] { return (ticks = read_ticks() - start) >= kSpanTicks; }, 1);
    least = std::min(
        least, uint64_t{UINT32_MAX - apic_.read(CurrentCount)} * kSpanTicks / std::max(ticks, kSpanTicks));
  }
  close();
  counts_per_span_ = least;
}

void ApicTimer::open() {
  for (size_t index = 0; index < found_.size(); ++index) found_[index] = apic_.read(kChanged[index]);
  apic_.write(TaskPriority, kTimerVector - 0x10);
  apic_.write(Spurious, apic_.read(Spurious) | kApicSoftwareEnable | kSpuriousVector);
  apic_.write(LvtTimer, kTimerVector);
  drain();
}

// The task priority does not hold back the PIC. AMD sends its interrupts to any core, even while it is
// masked.
void ApicTimer::drain() {
  asm volatile("sti; nop; cli" : : : "memory");
  dismiss_interrupt();
}

bool ApicTimer::fire_after(uint64_t ticks) {
  const uint64_t rate = *counts_per_span_ + *counts_per_span_ / 256 + 1;
  const uint64_t counts = ticks / kSpanTicks * rate + ticks % kSpanTicks * rate / kSpanTicks + 1;
  const bool is_long = counts > UINT32_MAX;
  const uint64_t initial = is_long ? counts / 128 + 1 : counts;
  if (initial > UINT32_MAX) return false;
  apic_.write(Divider, is_long ? kDivideBy128 : kDivideBy1);
  apic_.write(InitialCount, static_cast<uint32_t>(initial));
  return true;
}

void ApicTimer::unmask_overflow() { apic_.write(LvtPerfmon, kOverflowVector); }

void ApicTimer::acknowledge() { apic_.write(EndOfInterrupt, 0); }

// Each controller ignores the end of an interrupt while it has none in service.
void ApicTimer::dismiss_interrupt() {
  HardwareBoard board;
  silence_pic(board);
  acknowledge();
}

void ApicTimer::close() {
  apic_.write(LvtTimer, kLvtMasked | kTimerVector);
  apic_.write(LvtPerfmon, kLvtMasked | kOverflowVector);
  apic_.write(InitialCount, 0);
  // Only delivery clears a request, and the next sample or the firmware must not get it.
  for (unsigned tries = 0; tries < 100 && (apic_.read(Request7) & kOurVectors); ++tries) drain();
  for (size_t index = 0; index < found_.size(); ++index) apic_.write(kChanged[index], found_[index]);
}

}  // namespace barecount
