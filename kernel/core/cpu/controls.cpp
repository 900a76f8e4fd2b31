#include "kernel/core/cpu/controls.h"

#include "kernel/core/cpu/bits.h"

namespace barecount {
namespace {

using enum Uarch;

// A set bit turns the prefetcher off.
constexpr struct Prefetcher {
  UarchRange cores;
  std::string_view name;
  uint32_t msr;
  unsigned bit;
} kPrefetchers[] = {
    // IA32_MISC_ENABLE: Linux's msr-index.h.
    {Core2, "l2-stream", 0x1A0, 9},
    {Core2, "l2-adjacent", 0x1A0, 19},
    {Core2, "l1d-next-line", 0x1A0, 37},
    {Core2, "l1d-stride", 0x1A0, 39},
    {NetBurst, "l2-stream", 0x1A0, 9},
    {NetBurst, "l2-adjacent", 0x1A0, 19},
    // MSR_MISC_FEATURE_CONTROL: Linux's resctrl/pseudo_lock.c. Bits 1 and 3 are reserved on Atoms.
    {{Nehalem, CougarCove}, "l2-stream", 0x1A4, 0},
    {{Nehalem, CougarCove}, "l2-adjacent", 0x1A4, 1},
    {{Nehalem, CougarCove}, "l1d-next-line", 0x1A4, 2},
    {{Nehalem, CougarCove}, "l1d-stride", 0x1A4, 3},
    {{Silvermont, GoldmontPlus}, "l2-stream", 0x1A4, 0},
    {{Silvermont, GoldmontPlus}, "l1d-next-line", 0x1A4, 2},
    // DC_CFG and PrefetchControl. LIKWID drives the latter.
    {Family10h, "l1d-next-line", 0xC001'1022, 13},
    {{Zen3, Zen5}, "l1d-next-line", 0xC000'0108, 0},
    {{Zen3, Zen5}, "l1d-stride", 0xC000'0108, 1},
    {{Zen3, Zen5}, "l1d-region", 0xC000'0108, 2},
    {{Zen3, Zen5}, "l2-stream", 0xC000'0108, 3},
    {{Zen3, Zen5}, "l2-up-down", 0xC000'0108, 5},
};

}  // namespace

Controls::~Controls() {
  for (; !saved_.empty(); saved_.pop_back())
    static_cast<void>(io_.write_msr(saved_.back().msr, saved_.back().value));
}

Status Controls::change(uint32_t msr, uint64_t mask, uint64_t bits) {
  const auto before = io_.read_msr(msr);
  if (!before) return fail("reading MSR ", Hex{msr}, " raised #GP");
  if (!io_.write_msr(msr, (*before & ~mask) | bits)) return fail("writing MSR ", Hex{msr}, " raised #GP");
  saved_.push_back({msr, *before});
  const auto after = io_.read_msr(msr);
  if (!after || (*after & mask) != bits) return fail("MSR ", Hex{msr}, " ignores what is written to it");
  return Done{};
}

Status Controls::set_prefetchers(std::string_view setting) {
  constexpr uint32_t kZenFeatures = 0x8000'0021;
  if (UarchRange{Zen3, Zen5}.has(cpu_.uarch) &&
      (cpu_.last_extended_leaf < kZenFeatures || !has_bit(io_.cpuid(kZenFeatures, 0).eax, 13))) {
    return fail("CPUID does not offer this CPU's prefetch control");
  }
  uint32_t msr = 0;
  uint64_t mask = 0, off = 0;
  while (!setting.empty()) {
    std::string_view state = take_until(setting, "+");
    const std::string_view name =
        state.find(':') == std::string_view::npos ? std::string_view{} : take_until(state, ":");
    uint64_t chosen = 0;
    for (const Prefetcher& prefetcher : kPrefetchers) {
      if (!prefetcher.cores.has(cpu_.uarch)) continue;
      msr = prefetcher.msr;
      if (name.empty() || equal_ignoring_case(name, prefetcher.name)) chosen |= bit(prefetcher.bit);
    }
    if (msr == 0) return fail("no register is known to control this CPU's prefetchers");
    if (chosen == 0) return fail("this CPU has no control for a prefetcher called ", name);
    mask |= chosen;
    off = equal_ignoring_case(state, "off") ? off | chosen : off & ~chosen;
  }
  // KVM stores a guest's IA32_MISC_ENABLE and reads it back, but never gives it to the CPU.
  if (msr == 0x1A0 && cpu_.source == "vm") return fail("a guest cannot change this CPU's prefetchers");
  return change(msr, mask, off);
}

// rr's zen_workaround.py.
Status Controls::set_lock_speculation(bool on) {
  constexpr uint32_t kLoadStoreConfig = 0xC001'1020;
  constexpr uint64_t kNoSpecLockMap = bit(54);
  if (!UarchRange{Zen1, Zen5}.has(cpu_.uarch)) return fail("only AMD's Zen has SpecLockMap");
  return change(kLoadStoreConfig, kNoSpecLockMap, on ? 0 : kNoSpecLockMap);
}

// Linux's events/intel/core.c, flip_smm_bit.
Status Controls::set_smi_freeze(bool on) {
  constexpr uint32_t kDebugControl = 0x1D9, kCapabilities = 0x345;
  constexpr uint64_t kFreezeInSmm = bit(14);
  const bool has_capabilities = cpu_.maker == Maker::Intel && cpu_.has_perf_capabilities;
  if (!has_capabilities || !has_bit(io_.read_msr(kCapabilities).value_or(0), 12)) {
    return fail("this CPU cannot freeze its counters in SMM");
  }
  return change(kDebugControl, kFreezeInSmm, on ? kFreezeInSmm : 0);
}

}  // namespace barecount
