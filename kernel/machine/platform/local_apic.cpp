#include "kernel/machine/platform/local_apic.h"

#include <algorithm>

#include "kernel/core/cpu/features.h"
#include "kernel/core/cpu/msr.h"

namespace barecount {
namespace {

using enum ApicRegister;

// IA32_APIC_BASE
struct ApicBase {
  uint64_t value;
  bool is_x2apic = has_bit(value, 10), is_enabled = has_bit(value, 11);
  uint64_t address = value & 0x000F'FFFF'FFFF'F000;
};
static_assert(ApicBase{0xFEE0'0900}.is_enabled && ApicBase{0xFEE0'0900}.address == 0xFEE0'0000);

struct ApicVersion {
  uint32_t value;
  unsigned last_lvt = field(value, 23, 16);  // AMD's extended feature register counts its own entries there.
  bool has_amd_registers = has_bit(value, 31);
};
static_assert(ApicVersion{0x8005'0010}.last_lvt == 5);

constexpr Msr x2apic_msr(ApicRegister which) {
  return MsrArray{Msr::IA32_X2APIC_FIRST}[static_cast<uint32_t>(which) / 16];
}
static_assert(address_of(x2apic_msr(CommandLow)) == 0x830);

// The first three always exist, and each later one if `last_lvt` reaches its index. Linux, clear_local_APIC.
constexpr ApicRegister kLvts[] = {LvtTimer, LvtLint0, LvtLint1, LvtError, LvtPerfmon, LvtThermal, LvtCmci};

// The timer's count comes last, since it starts the timer.
constexpr std::array kSourceRegisters{Spurious, TaskPriority, LvtLint0,    LvtLint1,
                                      Divider,  LvtTimer,     InitialCount};

constexpr uint32_t kDeliveryMode = 0x700, kDeliverSmi = 0x200, kPending = 1 << 12, kRemoteIrr = 1 << 14;
constexpr unsigned kXapicIdShift = 24;

}  // namespace

LocalApic::LocalApic(CpuIo& io, PhysicalMemory& memory) : io_(io) {
  if (!Features::of_leaf_1(io.cpuid(1, 0)).has(feature::kApic)) return;
  const ApicBase base{io.read_msr(address_of(Msr::IA32_APIC_BASE)).value_or(0)};
  is_x2apic_ = base.is_enabled && base.is_x2apic;
  if (!base.is_enabled || is_x2apic_) return;
  registers_ =
      reinterpret_cast<uint32_t*>(memory.map({base.address, base.address + kPageBytes}, Caching::Device));
}

uint32_t LocalApic::id() { return is_x2apic_ ? read(Id) : read(Id) >> kXapicIdShift; }

void LocalApic::silence() {
  if (!is_present()) return;
  const ApicVersion version{read(Version)};
  for (unsigned index = 0; index < std::size(kLvts); ++index) {
    if (index < 3 || index <= version.last_lvt) mask(kLvts[index]);
  }
  constexpr unsigned kMostAmdLvts = 16;
  const unsigned amd_lvts = version.has_amd_registers ? ApicVersion{read(AmdFeatures)}.last_lvt : 0;
  for (uint32_t index = 0; index < std::min(amd_lvts, kMostAmdLvts); ++index)
    mask(ApicRegister{static_cast<uint32_t>(AmdLvt0) + 0x10 * index});

  // A hypervisor leaves the guest on each period of a timer, masked or not.
  write(InitialCount, 0);
}

std::optional<uint32_t> LocalApic::thermal_smi() {
  constexpr unsigned kIndex = 5;
  static_assert(kLvts[kIndex] == LvtThermal);
  if (ApicVersion{read(Version)}.last_lvt < kIndex) return std::nullopt;
  const uint32_t entry = read(LvtThermal) & ~kPending;
  return (entry & kDeliveryMode) == kDeliverSmi ? std::optional{entry} : std::nullopt;
}

// INIT also disables the APIC, and a disabled one keeps every entry masked.
void LocalApic::set_thermal_smi(uint32_t entry) {
  write(Spurious, read(Spurious) | kApicSoftwareEnable);
  write(LvtThermal, entry);
}

LocalApic::Sources LocalApic::sources() {
  Sources values{};
  for (size_t index = 0; index < values.size(); ++index) values[index] = read(kSourceRegisters[index]);
  return values;
}

void LocalApic::restore(const Sources& sources) {
  constexpr uint32_t kStatusBits = kPending | kRemoteIrr;  // They are read-only.
  for (size_t index = 0; index < sources.size(); ++index) {
    const ApicRegister which = kSourceRegisters[index];
    const bool is_lvt = which >= LvtTimer && which <= LvtError;
    if (read(which) != sources[index]) write(which, sources[index] & ~(is_lvt ? kStatusBits : 0));
  }
}

void LocalApic::send(uint32_t target, Signal signal, uint8_t vector) {
  const uint32_t command = static_cast<uint32_t>(signal) | vector;
  if (is_x2apic_) {
    static_cast<void>(write_msr(io_, x2apic_msr(CommandLow), uint64_t{target} << 32 | command));
    return;
  }
  write(CommandHigh, target << kXapicIdShift);
  write(CommandLow, command);
}

bool LocalApic::is_sending() { return !is_x2apic_ && (read(CommandLow) & kPending); }

uint32_t LocalApic::read(ApicRegister which) {
  if (is_x2apic_) return static_cast<uint32_t>(io_.read_msr(address_of(x2apic_msr(which))).value_or(0));
  return registers_ ? registers_[static_cast<uint32_t>(which) / 4] : 0;
}

void LocalApic::write(ApicRegister which, uint32_t value) {
  if (is_x2apic_) static_cast<void>(write_msr(io_, x2apic_msr(which), value));
  if (registers_) registers_[static_cast<uint32_t>(which) / 4] = value;
}

void LocalApic::mask(ApicRegister which) {
  const uint32_t entry = read(which);
  if (!(entry & kLvtMasked) && (entry & kDeliveryMode) != kDeliverSmi) write(which, entry | kLvtMasked);
}

}  // namespace barecount
