#include "kernel/machine/arch/apic_timer.h"

#include "kernel/machine/arch/x86.h"

namespace barecount {
namespace {

// Intel SDM vol. 3A, "Local APIC Register Address Map".
constexpr uint32_t kTaskPriority = 0x80, kEndOfInterrupt = 0xB0, kSpurious = 0xF0, kHighestInService = 0x170,
                   kHighestRequests = 0x270, kTimer = 0x320, kOverflow = 0x340, kInitialCount = 0x380,
                   kCurrentCount = 0x390, kDivider = 0x3E0;
constexpr uint32_t kEnabled = 1 << 8, kMasked = 1 << 16, kDivideBy1 = 0xB, kDivideBy128 = 0xA;
constexpr uint32_t kOurVectors = 1 << (kTimerVector % 32) | 1 << (kOverflowVector % 32);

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
  apic_.write(kTimer, kMasked | kTimerVector);
  apic_.write(kDivider, kDivideBy1);
  uint64_t least = UINT64_MAX;
  for (unsigned tries = 0; tries < 3; ++tries) {
    apic_.write(kInitialCount, UINT32_MAX);
    const uint64_t start = read_ticks();
    uint64_t ticks = 0;
    wait_until([&] { return (ticks = read_ticks() - start) >= kSpanTicks; }, 1);
    least = std::min(
        least, uint64_t{UINT32_MAX - apic_.read(kCurrentCount)} * kSpanTicks / std::max(ticks, kSpanTicks));
  }
  close();
  counts_per_span_ = least;
}

void ApicTimer::open() {
  found_ = {apic_.read(kSpurious), apic_.read(kTaskPriority), apic_.read(kTimer), apic_.read(kOverflow),
            apic_.read(kDivider)};
  apic_.write(kTaskPriority, kTimerVector - 0x10);
  apic_.write(kSpurious, found_.spurious | kEnabled | kSpuriousVector);
  apic_.write(kTimer, kTimerVector);
}

bool ApicTimer::fire_after(uint64_t ticks) {
  const uint64_t rate = *counts_per_span_ + *counts_per_span_ / 256 + 1;
  const uint64_t counts = ticks / kSpanTicks * rate + ticks % kSpanTicks * rate / kSpanTicks + 1;
  const bool is_long = counts > UINT32_MAX;
  const uint64_t initial = is_long ? counts / 128 + 1 : counts;
  if (initial > UINT32_MAX) return false;
  apic_.write(kDivider, is_long ? kDivideBy128 : kDivideBy1);
  apic_.write(kInitialCount, static_cast<uint32_t>(initial));
  return true;
}

void ApicTimer::unmask_overflow() { apic_.write(kOverflow, kOverflowVector); }

void ApicTimer::acknowledge() { apic_.write(kEndOfInterrupt, 0); }

void ApicTimer::close() {
  apic_.write(kTimer, kMasked | kTimerVector);
  apic_.write(kOverflow, kMasked | kOverflowVector);
  apic_.write(kInitialCount, 0);
  // Only delivery clears a request, and the next sample or the firmware must not get it.
  for (unsigned tries = 0; tries < 100 && (apic_.read(kHighestRequests) & kOurVectors); ++tries) {
    asm volatile("sti; nop; cli" : : : "memory");
    if (apic_.read(kHighestInService) & kOurVectors) acknowledge();
  }
  apic_.write(kDivider, found_.divider);
  apic_.write(kTimer, found_.timer);
  apic_.write(kOverflow, found_.overflow);
  apic_.write(kSpurious, found_.spurious);
  apic_.write(kTaskPriority, found_.priority);
}

}  // namespace barecount
