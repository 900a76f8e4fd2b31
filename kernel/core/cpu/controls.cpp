#include "kernel/core/cpu/controls.h"

#include <bit>

#include "kernel/core/cpu/bits.h"

namespace barecount {
namespace {

using enum Prefetcher;
using enum Uarch;

// A set bit turns the prefetcher off.
constexpr struct PrefetcherBit {
  UarchRange cores;
  Prefetcher prefetcher;
  uint32_t msr;
  unsigned bit;
} kPrefetchers[] = {
    // IA32_MISC_ENABLE: Linux's msr-index.h.
    {Core2, L2Stream, 0x1A0, 9},
    {Core2, L2Adjacent, 0x1A0, 19},
    {Core2, L1dNextLine, 0x1A0, 37},
    {Core2, L1dStride, 0x1A0, 39},
    {NetBurst, L2Stream, 0x1A0, 9},
    {NetBurst, L2Adjacent, 0x1A0, 19},
    // MSR_MISC_FEATURE_CONTROL: Linux's resctrl/pseudo_lock.c. Bits 1 and 3 are reserved on Atoms.
    {{Nehalem, CougarCove}, L2Stream, 0x1A4, 0},
    {{Nehalem, CougarCove}, L2Adjacent, 0x1A4, 1},
    {{Nehalem, CougarCove}, L1dNextLine, 0x1A4, 2},
    {{Nehalem, CougarCove}, L1dStride, 0x1A4, 3},
    {{Silvermont, GoldmontPlus}, L2Stream, 0x1A4, 0},
    {{Silvermont, GoldmontPlus}, L1dNextLine, 0x1A4, 2},
    // DC_CFG and PrefetchControl. LIKWID drives the latter.
    {Family10h, L1dNextLine, 0xC001'1022, 13},
    {{Zen3, Zen5}, L1dNextLine, 0xC000'0108, 0},
    {{Zen3, Zen5}, L1dStride, 0xC000'0108, 1},
    {{Zen3, Zen5}, L1dRegion, 0xC000'0108, 2},
    {{Zen3, Zen5}, L2Stream, 0xC000'0108, 3},
    {{Zen3, Zen5}, L2UpDown, 0xC000'0108, 5},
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

Status Controls::set_prefetchers(PrefetchSetting setting) {
  constexpr uint32_t kZenFeatures = 0x8000'0021;
  if (UarchRange{Zen3, Zen5}.has(cpu_.uarch) &&
      (cpu_.last_extended_leaf < kZenFeatures || !has_bit(io_.cpuid(kZenFeatures, 0).eax, 13))) {
    return fail("CPUID does not offer this CPU's prefetch control");
  }
  uint32_t msr = 0;
  uint64_t mask = 0, off = 0;
  PrefetcherSet missing = setting.named;
  for (const PrefetcherBit& control : kPrefetchers) {
    if (!control.cores.has(cpu_.uarch)) continue;
    msr = control.msr;
    missing.set(control.prefetcher, false);
    if (setting.named.bits == 0 || setting.named.has(control.prefetcher)) mask |= bit(control.bit);
    if (setting.off.has(control.prefetcher)) off |= bit(control.bit);
  }
  if (msr == 0) return fail("no register is known to control this CPU's prefetchers");
  if (missing.bits != 0) {
    return fail("this CPU has no control for a prefetcher called ",
                kPrefetcherNames[static_cast<size_t>(std::countr_zero(missing.bits))]);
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
