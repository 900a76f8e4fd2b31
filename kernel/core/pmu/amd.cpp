#include "kernel/core/pmu/amd.h"

#include "kernel/core/events/select.h"
#include "kernel/core/events/tables.h"
#include "kernel/core/pmu/constraints.h"

namespace barecount {
namespace {

using namespace select_bits;

constexpr uint32_t kLegacySelect0 = 0xC001'0000, kLegacyCounter0 = 0xC001'0004;
constexpr uint32_t kExtendedSelect0 = 0xC001'0200, kExtendedCounter0 = 0xC001'0201;
constexpr GlobalRegisters kAmdGlobal{
    .enable = 0xC000'0301, .overflow_status = 0xC000'0300, .overflow_clear = 0xC000'0302};
constexpr uint32_t kLoadStoreConfig = 0xC001'1020, kDecodeConfig = 0xC001'1029;
constexpr uint64_t kMerge = encode(0xFFF) | kEnable;
static_assert(kMerge == 0xF'0040'00FF);

}  // namespace

AmdPmu::AmdPmu(CpuIo& io, const CpuIdentity& cpu) : Driver(io, cpu) {
  width_ = 48;
  extended_ = cpu.last_extended_leaf >= 0x8000'0001 && has_bit(io.cpuid(0x8000'0001, 0).ecx, 23);
  if (extended_) count_ = 6;
  if (extended_ && cpu.last_extended_leaf >= 0x8000'0022) {
    if (const CpuidLeaf leaf = io.cpuid(0x8000'0022, 0); has_bit(leaf.eax, 0)) {
      global_ = kAmdGlobal;
      count_ = field(leaf.ebx, 3, 0);
    }
  }
  print(description_.driver, "AMD ",
        global_     ? "PerfMonV2"
        : extended_ ? "PerfCtrExtCore"
                    : "legacy counters");
  description_.counters = low_bits(count_);
  if (UarchRange{Uarch::Zen1, Uarch::Zen5}.has(cpu.uarch)) disable_lock_speculation();
  if (cpu.family >= 0x10) make_lfence_wait();
}

// Until this bit is set, a fast region's RDPMC can overtake its LFENCE. A core without the register always
// waits. Linux's init_amd.
void AmdPmu::make_lfence_wait() {
  constexpr unsigned kSerialising = 1;
  const auto config = io_.read_msr(kDecodeConfig);
  if (config && !has_bit(*config, kSerialising))
    static_cast<void>(io_.write_msr(kDecodeConfig, *config | bit(kSerialising)));
}

// Zen can roll back work past a locked instruction without rolling back the counters. rr's zen_workaround.py.
void AmdPmu::disable_lock_speculation() {
  constexpr unsigned kNoSpecLockMap = 54;
  const auto before = io_.read_msr(kLoadStoreConfig);
  if (before && io_.write_msr(kLoadStoreConfig, *before | bit(kNoSpecLockMap)) &&
      has_bit(io_.read_msr(kLoadStoreConfig).value_or(0), kNoSpecLockMap)) {
    return;
  }
  note(
      "SpecLockMap could not be turned off (MSR 0xc0011020, bit 54), so locked instructions may add to "
      "counts.");
}

uint32_t AmdPmu::select_msr(unsigned counter) const {
  return extended_ ? kExtendedSelect0 + 2 * counter : kLegacySelect0 + counter;
}
uint32_t AmdPmu::counter_msr(unsigned counter) const {
  return extended_ ? kExtendedCounter0 + 2 * counter : kLegacyCounter0 + counter;
}

Driver::InterruptBit AmdPmu::interrupt_bit(unsigned counter) const {
  return {select_msr(counter), kInterrupt};
}

Result<CounterMask> AmdPmu::stop_all() {
  CounterMask running = 0;
  if (global_) TRY(write_msr(kAmdGlobal.enable, 0));
  for (unsigned counter = 0; counter < count_; ++counter) {
    if (TRY(clear_control(select_msr(counter), kEnable))) running |= bit(counter);
  }
  return running;
}

// Event 3 can add more than 15 in a cycle, which takes an even counter and the odd one after it.
bool AmdPmu::needs_merge(uint64_t code) const {
  return cpu_.family >= 0x17 && (code & encode(0xFFF)) == 0x003;
}

Result<CounterEvent> AmdPmu::fit(const RawCode& raw) const {
  const bool wide_events = !UarchRange{Uarch::K7, Uarch::Family11h}.has(cpu_.uarch);
  const uint64_t code = TRY(select_code(raw, kCommon | (wide_events ? kAmdHighEvent : 0)));
  if (needs_merge(code)) return on_counters(code, 0x5555 & description_.counters >> 1);
  return on_counters(code, cpu_.uarch == Uarch::Bulldozer ? family_15h_constraint(code) : kGeneralCounters);
}

Footprint AmdPmu::footprint(const CounterEvent& event, unsigned counter) const {
  return {.counters = bit(counter) | (needs_merge(event.code) ? bit(counter + 1) : 0)};
}

void AmdPmu::lay_out(std::span<const Assignment> pass, PassRegisters& registers) const {
  CounterMask used = 0;
  for (const auto& [counter, event] : pass) {
    used |= footprint(event, counter).counters;
    if (needs_merge(event.code)) {
      registers.merged |= bit(counter);
      registers.hold(select_msr(counter + 1), kMerge);
      registers.zeroed.push_back(counter_msr(counter + 1));
    }
    registers.zeroed.push_back(counter_msr(counter));
    if (global_) {
      registers.hold(select_msr(counter), value_for(event) | kEnable);
    } else {
      registers.toggle(select_msr(counter), value_for(event), kEnable);
    }
  }
  // The SMI counter never stops.
  if (smi_counter_)
    registers.controls.push_back({select_msr(*smi_counter_), smi_select_, smi_select_, smi_select_});
  const CounterMask always = smi_counter_ ? bit(*smi_counter_) : 0;
  if (global_) registers.controls.push_back({kAmdGlobal.enable, always, always | used, always});
}

Status AmdPmu::start_smi_counter(unsigned counter, uint64_t code) {
  TRY(program({}));
  smi_select_ = code | kUser | kKernel | kEnable;
  TRY(write_msr(counter_msr(counter), 0));
  TRY(write_msr(select_msr(counter), smi_select_));
  if (global_) TRY(write_msr(kAmdGlobal.enable, bit(counter)));
  smi_counter_ = counter;
  smi_msr_ = counter_msr(counter);
  smi_source_ = "event 0x2b";
  return Done{};
}

CounterMask AmdPmu::watch_smis(CounterMask usable) {
  const TableEntry* smis = find_entry(cpu_.uarch, Portable::Smis);
  // A difference needs two counters.
  if (!smi_counter_ && smis != nullptr && count_bits(usable) > 2) {
    unsigned last = count_ - 1;
    while (last > 0 && !has_bit(usable, last)) --last;
    if (const Status started = start_smi_counter(last, smis->code); !started.ok()) {
      note("SMIs are not counted: ", started.reason(), ".");
    }
  }
  return smi_counter_ ? usable & ~bit(*smi_counter_) : usable;
}

}  // namespace barecount
