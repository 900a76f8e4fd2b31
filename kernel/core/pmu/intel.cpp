#include "kernel/core/pmu/intel.h"

#include <iterator>

#include "kernel/core/events/select.h"
#include "kernel/core/pmu/constraints.h"

namespace barecount {
namespace {

using namespace select_bits;

constexpr uint32_t kSmiCount = 0x34, kPmc0 = 0xC1, kSelect0 = 0x186, kDebugControl = 0x1D9, kFixed0 = 0x309,
                   kFixedControl = 0x38D, kPebsEnable = 0x3F1;
constexpr GlobalRegisters kGlobal{.enable = 0x38F, .overflow_status = 0x38E, .overflow_clear = 0x390};
constexpr uint32_t kV6Pmc0 = 0x1900, kV6Select0 = 0x1901, kV6Fixed0 = 0x1980, kV6Step = 4;

// The selects before version 6 end where other MSRs begin.
constexpr unsigned kMostLegacyCounters = 8, kMostCounters = 16;
// Instructions, core cycles and reference cycles. The later ones count top-down slots.
constexpr unsigned kFixedInUse = 3;

// In the order of leaf 0xA's EBX.
constexpr uint64_t kArchitecturalEvents[] = {0x003C, 0x00C0, 0x013C, 0x4F2E, 0x412E, 0x00C4, 0x00C5};

// Event 0 is no event. Event lists use it to name a fixed counter by its unit mask.
constexpr uint64_t kFixedInstructions = 0x0100, kFixedCycles = 0x0200, kFixedReference = 0x0300,
                   kFixedSlots = 0x0400;

constexpr CounterMask fixed(uint64_t bits) { return bits << kFirstFixedCounter; }

}  // namespace

IntelPmu::IntelPmu(CpuIo& io, const CpuIdentity& cpu, const CpuidLeaf& leaf)
    : Driver(io, cpu),
      version_(field(leaf.eax, 7, 0)),
      missing_events_(leaf.ebx | ~low_bits(field(leaf.eax, 31, 24))),
      valid_bits_(kCommon) {
  print(description_.driver, cpu.maker == Maker::Zhaoxin ? "Zhaoxin" : "Intel", " architectural perfmon v",
        version_);
  if (version_ >= 2) global_ = kGlobal;
  if (version_ >= 3 && !has_bit(leaf.edx, 15)) valid_bits_ |= kAnyThread;
  const CpuidLeaf& features = cpu.structured_features;
  if (has_bit(features.ebx, 4) || has_bit(features.ebx, 11)) valid_bits_ |= kInTransaction | kCheckpointed;
  find_counters(leaf);

  description_.counters = present_ & (kGeneralCounters | fixed(low_bits(kFixedInUse)));
  const bool force_abort = has_bit(features.edx, 13), always_abort = has_bit(features.edx, 11);
  if (force_abort && !always_abort && has_bit(present_, 3)) {
    description_.counters &= ~bit(3);
    note("pmc3 is left alone, since this CPU's microcode uses it for TSX.");
  }
  // No CPUID bit announces this register.
  if (cpu.maker == Maker::Intel && io.read_msr(kSmiCount)) {
    smi_msr_ = kSmiCount;
    smi_source_ = "MSR 0x34";
  }
}

void IntelPmu::find_counters(const CpuidLeaf& leaf) {
  width_ = field(leaf.eax, 23, 16);
  present_ = low_bits(field(leaf.eax, 15, 8)) & kGeneralCounters;
  if (version_ >= 2) {
    unsigned fixed_count = field(leaf.edx, 4, 0);
    // Early Core 2 parts have three, and report none.
    if (fixed_count == 0 && version_ < 5 && cpu_.source == "hardware" && io_.read_msr(kFixed0 + 2))
      fixed_count = 3;
    present_ |= fixed(low_bits(fixed_count) | (version_ >= 5 ? leaf.ecx : 0));
    if (field(leaf.edx, 12, 5) != 0) fixed_width_ = field(leaf.edx, 12, 5);
  }
  // Alder Lake's leaf 0xA gives what both core types have, and its P-cores have two more.
  const bool shows_subset = cpu_.uarch == Uarch::GoldenCove && cpu_.core_type == CoreType::Performance &&
                            (present_ & kGeneralCounters) == low_bits(6);
  if (!read_extended_leaf() && shows_subset && io_.read_msr(select_msr(7))) present_ |= low_bits(8);
  present_ &= low_bits(version_ >= 6 ? kMostCounters : kMostLegacyCounters) | fixed(low_bits(kMostCounters));
}

// Leaf 0x23 describes this very core.
bool IntelPmu::read_extended_leaf() {
  constexpr uint32_t kLeaf = 0x23;
  if (cpu_.last_leaf < kLeaf || cpu_.structured_features.eax < 1 || !has_bit(io_.cpuid(7, 1).eax, 8))
    return false;
  const CpuidLeaf summary = io_.cpuid(kLeaf, 0);
  if (has_bit(summary.ebx, 0)) valid_bits_ |= kUmask2;
  if (has_bit(summary.ebx, 1)) valid_bits_ |= kEqual;
  if (!has_bit(summary.eax, 1)) return false;
  const CpuidLeaf counters = io_.cpuid(kLeaf, 1);
  present_ = counters.eax | fixed(counters.ebx);
  return true;
}

uint32_t IntelPmu::select_msr(unsigned counter) const {
  return version_ >= 6 ? kV6Select0 + kV6Step * counter : kSelect0 + counter;
}

uint32_t IntelPmu::counter_msr(unsigned counter) const {
  if (counter < kFirstFixedCounter) return version_ >= 6 ? kV6Pmc0 + kV6Step * counter : kPmc0 + counter;
  const unsigned index = counter - kFirstFixedCounter;
  return version_ >= 6 ? kV6Fixed0 + kV6Step * index : kFixed0 + index;
}

Driver::InterruptBit IntelPmu::interrupt_bit(unsigned counter) const {
  if (counter < kFirstFixedCounter) return {select_msr(counter), kInterrupt};
  return {kFixedControl, bit(4 * (counter - kFirstFixedCounter) + 3)};
}

Result<CounterMask> IntelPmu::stop_all() {
  CounterMask running = 0;
  if (global_) TRY(write_msr(kGlobal.enable, 0));
  for (unsigned counter = 0; counter < kFirstFixedCounter; ++counter) {
    if (has_bit(present_, counter) && TRY(clear_control(select_msr(counter), kEnable)))
      running |= bit(counter);
  }
  if ((present_ & ~kGeneralCounters) == 0) return running;
  const uint64_t control = TRY(read_msr(kFixedControl));
  for (unsigned index = 0; index < kMostCounters; ++index) {
    if (field(control, 4 * index + 1, 4 * index) != 0) running |= fixed(bit(index));
  }
  if (control != 0) TRY(write_msr(kFixedControl, 0));
  return running;
}

CounterMask IntelPmu::fixed_counter_for(uint64_t code) const {
  const bool zhaoxin = cpu_.maker == Maker::Zhaoxin;
  if (code == 0xC0) return fixed(bit(0));
  if (code == (zhaoxin ? 0x82 : 0x3C)) return fixed(bit(1));
  return code == (zhaoxin ? 0x83 : kFixedReference) ? fixed(bit(2)) : 0;
}

bool IntelPmu::is_missing(uint64_t code) const {
  if (cpu_.maker == Maker::Zhaoxin) return false;
  for (unsigned index = 0; index < std::size(kArchitecturalEvents); ++index) {
    if (code == kArchitecturalEvents[index]) return has_bit(missing_events_, index);
  }
  return code == kFixedReference;
}

Result<CounterEvent> IntelPmu::fit(const RawCode& raw) const {
  uint64_t code = TRY(select_code(raw, valid_bits_));
  if (cpu_.maker != Maker::Zhaoxin && field(code, 7, 0) == 0) {
    if (code == kFixedInstructions) code = 0x00C0;
    if (code == kFixedCycles) code = 0x003C;
    if (code == kFixedSlots && UarchRange{Uarch::IceLake, Uarch::CougarCove}.has(cpu_.uarch)) code = 0x01A4;
    if (field(code, 7, 0) == 0 && code != kFixedReference) {
      return fail("code ", Hex{code}, " has event number 0, which no general counter of ", the_cpu(cpu_),
                  " counts");
    }
  }
  const CounterMask on_fixed = fixed_counter_for(code) & description_.counters;
  if (is_missing(code)) {
    if (on_fixed == 0)
      return fail("CPUID leaf 0xA says that ", the_cpu(cpu_), " does not offer event ", Hex{code}, " here");
    return on_counters(code, on_fixed);
  }
  const CounterMask general = (code & kCheckpointed) != 0 ? bit(2) : kGeneralCounters;
  return on_counters(code, (general & intel_constraint(cpu_.uarch, code)) | on_fixed);
}

Status IntelPmu::prepare() {
  constexpr unsigned kFreezeInSmm = 14;
  smis_start_counters_ =
      cpu_.has_perf_capabilities && has_bit(io_.read_msr(kDebugControl).value_or(0), kFreezeInSmm);
  return reset_nehalem();
}

// Errata AAK100, AAP53 and BD53: a counter that changes events can miscount until these four have run.
// Linux's intel_pmu_nhm_workaround.
Status IntelPmu::reset_nehalem() {
  constexpr uint64_t kResetEvents[] = {0x43'00B5, 0x43'00D2, 0x43'00B1, 0x43'00B1};
  const bool affected = UarchRange{Uarch::Nehalem, Uarch::Westmere}.has(cpu_.uarch);
  if (!affected || !global_ || (present_ & 0xF) != 0xF) return Done{};
  // A hypervisor may lack this register, and then PEBS is off anyway.
  if (io_.read_msr(kPebsEnable).value_or(0) != 0) TRY(write_msr(kPebsEnable, 0));
  for (unsigned counter = 0; counter < 4; ++counter) {
    TRY(write_msr(select_msr(counter), kResetEvents[counter]));
    TRY(write_msr(counter_msr(counter), 0));
  }
  TRY(write_msr(kGlobal.enable, 0xF));
  TRY(write_msr(kGlobal.enable, 0));
  for (unsigned counter = 0; counter < 4; ++counter) TRY(write_msr(select_msr(counter), 0));
  return Done{};
}

void IntelPmu::lay_out(std::span<const Assignment> pass, PassRegisters& registers) const {
  CounterMask used = 0;
  uint64_t fixed_control = 0;
  for (const auto& [counter, event] : pass) {
    used |= bit(counter);
    registers.zeroed.push_back(counter_msr(counter));
    if (counter >= kFirstFixedCounter) {
      const uint64_t rings = (event.rings != Rings::User ? 1 : 0) | (event.rings != Rings::Kernel ? 2 : 0);
      fixed_control |= rings << 4 * (counter - kFirstFixedCounter);
    } else if (global_) {
      registers.hold(select_msr(counter), value_for(event) | kEnable);
    } else {
      registers.toggle(select_msr(counter), value_for(event), kEnable);
    }
  }
  // Erratum AE49, which the first Core 2 shares: counter 1 follows the enable bit of select 0.
  const bool one_enable = cpu_.uarch == Uarch::CoreDuo ||
                          (cpu_.uarch == Uarch::Core2 && cpu_.model == 0x0F && cpu_.stepping == 4);
  if (one_enable && !has_bit(used, 0)) registers.toggle(select_msr(0), 0, kEnable);
  if (fixed_control != 0) registers.hold(kFixedControl, fixed_control);
  if (global_) registers.toggle(kGlobal.enable, 0, used);
}

}  // namespace barecount
