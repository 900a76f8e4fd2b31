#include "kernel/machine/platform/local_apic.h"

#include <algorithm>

namespace barecount {
namespace {

constexpr uint32_t kApicBaseMsr = 0x1B, kFirstX2ApicMsr = 0x800;
constexpr uint64_t kX2ApicMode = 1 << 10, kGloballyEnabled = 1 << 11, kBaseAddress = 0x000F'FFFF'FFFF'F000;

constexpr uint32_t kId = 0x20, kVersion = 0x30, kCommandLow = 0x300, kCommandHigh = 0x310;
constexpr uint32_t kTimerInitialCount = 0x380, kAmdFeatures = 0x400, kAmdFirstLvt = 0x500;

// An entry exists if the version register's "max LVT entry" reaches this. Linux, clear_local_APIC.
constexpr struct {
  uint32_t offset, needs;
} kLvts[] = {{0x320, 0},   // timer
             {0x350, 0},   // LINT0
             {0x360, 0},   // LINT1
             {0x370, 3},   // error
             {0x340, 4},   // performance counters
             {0x330, 5},   // thermal sensor
             {0x2F0, 6}};  // corrected machine checks

// Spurious vector, task priority, LINT0, LINT1, and the timer's divider, entry and count, which starts it.
constexpr LocalApic::Sources kSourceRegisters{0xF0, 0x80, 0x350, 0x360, 0x3E0, 0x320, kTimerInitialCount};

constexpr uint32_t kMasked = 1 << 16, kDeliveryMode = 0x700, kDeliverSmi = 0x200, kPending = 1 << 12;

}  // namespace

LocalApic::LocalApic(CpuIo& io, PhysicalMemory& memory) : io_(io) {
  constexpr uint32_t kHasApic = 1 << 9;
  if (!(io.cpuid(1, 0).edx & kHasApic)) return;
  const uint64_t base = io.read_msr(kApicBaseMsr).value_or(0);
  if (!(base & kGloballyEnabled)) return;
  is_x2apic_ = (base & kX2ApicMode) != 0;
  if (is_x2apic_) return;
  const uint64_t address = base & kBaseAddress;
  registers_ = reinterpret_cast<uint32_t*>(memory.map({address, address + kPageBytes}, Caching::Device));
}

uint32_t LocalApic::id() { return is_x2apic_ ? read(kId) : read(kId) >> 24; }

void LocalApic::silence() {
  if (!is_present()) return;
  const uint32_t version = read(kVersion);
  for (const auto& lvt : kLvts) {
    if ((version >> 16 & 0xFF) >= lvt.needs) mask(lvt.offset);
  }
  constexpr uint32_t kHasAmdRegisters = 1U << 31, kMostAmdLvts = 16;
  const uint32_t amd_lvts = version & kHasAmdRegisters ? read(kAmdFeatures) >> 16 & 0xFF : 0;
  for (uint32_t index = 0; index < std::min(amd_lvts, kMostAmdLvts); ++index)
    mask(kAmdFirstLvt + 0x10 * index);

  // A hypervisor leaves the guest on each period of a timer, masked or not.
  write(kTimerInitialCount, 0);
}

LocalApic::Sources LocalApic::sources() {
  Sources values{};
  std::transform(kSourceRegisters.begin(), kSourceRegisters.end(), values.begin(),
                 [&](uint32_t offset) { return read(offset); });
  return values;
}

void LocalApic::restore(const Sources& sources) {
  constexpr uint32_t kStatusBits = kPending | 1 << 14;  // They are read-only.
  for (size_t index = 0; index < sources.size(); ++index) {
    const uint32_t offset = kSourceRegisters[index];
    const bool is_lvt = offset >= 0x320 && offset <= 0x370;
    if (read(offset) != sources[index]) write(offset, sources[index] & ~(is_lvt ? kStatusBits : 0));
  }
}

void LocalApic::send(uint32_t target, Signal signal, uint8_t vector) {
  const uint32_t command = static_cast<uint32_t>(signal) | vector;
  if (is_x2apic_) {
    static_cast<void>(io_.write_msr(kFirstX2ApicMsr + kCommandLow / 16, uint64_t{target} << 32 | command));
    return;
  }
  write(kCommandHigh, target << 24);
  write(kCommandLow, command);
}

bool LocalApic::is_sending() { return !is_x2apic_ && (read(kCommandLow) & kPending); }

uint32_t LocalApic::read(uint32_t offset) {
  if (is_x2apic_) return static_cast<uint32_t>(io_.read_msr(kFirstX2ApicMsr + offset / 16).value_or(0));
  return registers_ ? registers_[offset / 4] : 0;
}

void LocalApic::write(uint32_t offset, uint32_t value) {
  if (is_x2apic_) static_cast<void>(io_.write_msr(kFirstX2ApicMsr + offset / 16, value));
  if (registers_) registers_[offset / 4] = value;
}

void LocalApic::mask(uint32_t offset) {
  const uint32_t entry = read(offset);
  if (!(entry & kMasked) && (entry & kDeliveryMode) != kDeliverSmi) write(offset, entry | kMasked);
}

}  // namespace barecount
