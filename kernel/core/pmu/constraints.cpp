#include <bit>

#include <bit>

#include "kernel/core/cpu/msr.h"
#include "kernel/core/events/select.h"
#include "kernel/core/pmu/drivers.h"

namespace barecount {
namespace {

using enum Uarch;
using namespace select_bits;

constexpr int kAnyUmask = -1;

struct IntelConstraint {
  UarchSet cores;
  uint8_t first_event, last_event;
  uint16_t counters;
  int umask = kAnyUmask;
};

// Linux's events/intel/core.c and p6.c. The first row that matches wins.
// clang-format off
constexpr IntelConstraint kIntel[] = {
    {{P6, Core2}, 0x11, 0x13, 0x2}, {{P6, Core2}, 0x14, 0x14, 0x1}, {{P6, CoreDuo}, 0xC1, 0xC1, 0x1},
    {{P6, Core2}, 0x10, 0x10, 0x1}, {{CoreDuo, Core2}, 0x19, 0x19, 0x2},
    {Core2, 0x18, 0x18, 0x1}, {Core2, 0xA1, 0xA1, 0x1}, {Core2, 0xC9, 0xC9, 0x1}, {Core2, 0xCB, 0xCB, 0x1},

    {Nehalem, 0x48, 0x48, 0x3},
    // With SMT off these have eight counters, and Intel keeps some events from the upper four.
    {{SandyBridge, Skylake}, 0x00, 0xFF, 0xF},

    {IceLake, 0x03, 0x0A, 0xF}, {IceLake, 0x1F, 0x28, 0xF}, {IceLake, 0x32, 0x32, 0xF}, {IceLake, 0x48, 0x56, 0xF},
    {IceLake, 0x60, 0x8B, 0xF}, {IceLake, 0xA8, 0xB0, 0xF}, {IceLake, 0xB7, 0xBD, 0xF}, {IceLake, 0xD0, 0xE6, 0xF},
    {IceLake, 0xEF, 0xF4, 0xF},

    {{GoldenCove, RedwoodCove}, 0x2E, 0x2E, 0xFF}, {{GoldenCove, RedwoodCove}, 0x3C, 0x3C, 0xFF},
    {{GoldenCove, RedwoodCove}, 0x01, 0x8F, 0xF},
    {{GoldenCove, RedwoodCove}, 0xCE, 0xCE, 0x1}, {since(GoldenCove), 0xD0, 0xDF, 0xF},

    // Linux 6.12 lists few of Lion Cove's events, and none of a later core's.
    {since(LionCove), 0x20, 0x20, 0xF},
    {since(LionCove), 0xA4, 0xA4, 0x1, 0x04}, {since(LionCove), 0xA4, 0xA4, 0x1, 0x08},
    {since(LionCove), 0xA4, 0xA4, 0x8, 0x10}, {since(LionCove), 0xB1, 0xB1, 0x8, 0x01},
    {since(LionCove), 0xCD, 0xCD, 0x3FC, 0x01}, {since(LionCove), 0xCD, 0xCD, 0x3, 0x02},
    {{LionCove, CougarCove}, 0x2A, 0x2B, 0xF, 0x01}, {{LionCove, CougarCove}, 0x48, 0x48, 0x4},
    {{LionCove, CougarCove}, 0x75, 0x75, 0x4}, {{LionCove, CougarCove}, 0xE0, 0xE0, 0xF, 0x00},
    {{LionCove, CougarCove}, 0xA3, 0xA3, 0x4, 0x08}, {{LionCove, CougarCove}, 0xA3, 0xA3, 0x4, 0x0C},
    {since(CoyoteCove), 0x46, 0x48, 0xF}, {since(CoyoteCove), 0x75, 0x76, 0xF}, {since(CoyoteCove), 0x79, 0x79, 0xF},
    {since(CoyoteCove), 0xCE, 0xCE, 0x1},
};

constexpr UarchSet kOffcoreAtoms = since(Silvermont) | KnightsLanding;

// Linux's tables of extra_regs.
constexpr struct {
  UarchSet cores;
  uint16_t code;
  Msr msr;
} kSecondRegisters[] = {
    {between(Nehalem, IceLake) | kOffcoreAtoms, 0x01B7, Msr::MSR_OFFCORE_RSP_0},
    {{Westmere, IceLake}, 0x01BB, Msr::MSR_OFFCORE_RSP_1}, {kOffcoreAtoms, 0x02B7, Msr::MSR_OFFCORE_RSP_1},
    {{GoldenCove, CougarCove}, 0x012A, Msr::MSR_OFFCORE_RSP_0}, {{GoldenCove, CougarCove}, 0x012B, Msr::MSR_OFFCORE_RSP_1},
    {{Nehalem, Westmere}, 0x100B, Msr::MSR_PEBS_LD_LAT_THRESHOLD},
    {since(SandyBridge), 0x01CD, Msr::MSR_PEBS_LD_LAT_THRESHOLD}, {since(Gracemont), 0x05D0, Msr::MSR_PEBS_LD_LAT_THRESHOLD},
    {{Skylake, GoldenCove}, 0x01C6, Msr::MSR_PEBS_FRONTEND},
    {since(RedwoodCove), 0x02C6, Msr::MSR_PEBS_FRONTEND}, {since(RedwoodCove), 0x03C6, Msr::MSR_PEBS_FRONTEND},
    {since(GoldenCove), 0x40AD, Msr::MSR_PEBS_FRONTEND}, {since(GoldenCove), 0x04C2, Msr::MSR_PEBS_FRONTEND},
};
// clang-format on

}  // namespace

CounterMask intel_constraint(Uarch uarch, uint64_t code) {
  const uint32_t event = event_of(code);
  const auto umask = static_cast<int>(umask_of(code));
  for (const IntelConstraint& row : kIntel) {
    if (!row.cores.has(uarch) || event < row.first_event || event > row.last_event) continue;
    if (row.umask == kAnyUmask || row.umask == umask) return row.counters;
  }
  return kGeneralCounters;
}

uint32_t second_register_of(Uarch uarch, uint64_t code) {
  const uint32_t event = event_of(code), umask = umask_of(code);
  if ((code & kUmask2) != 0) return 0;
  for (const auto& row : kSecondRegisters) {
    if (row.cores.has(uarch) && row.code == encode(event, umask)) return address_of(row.msr);
  }
  // Each of the four low bits of these events' unit masks has an off-module response register.
  const bool is_off_module =
      since(CoyoteCove).has(uarch) && (event == 0x2A || event == 0x4F || event == 0xD6);
  if (!is_off_module || umask > 8 || !std::has_single_bit(umask)) return 0;
  return address_of(MsrArray{Msr::MSR_OMR_0}[static_cast<unsigned>(std::countr_zero(umask))]);
}

// Linux's amd_get_event_constraints_f15h.
CounterMask family_15h_constraint(uint64_t code) {
  constexpr CounterMask kLow = 0x07, kHigh = 0x38, kAll = 0x3F, kThird = 0x08;
  const uint32_t event = amd_event_of(code);
  const uint32_t umask = umask_of(code);
  // clang-format off
  switch (event) {
    case 0x000: return (umask & 0xF0) != 0 && (umask & 0x0F) != 0 ? kThird : kHigh;
    case 0x004: return std::popcount(umask) > 1 ? kThird : kHigh;
    case 0x003: case 0x00B: case 0x00D: case 0x02D: return kThird;
    case 0x023: case 0x043: case 0x045: case 0x046: case 0x054: case 0x055: return kLow;
    case 0x02E: return 0x09;
    case 0x031: return std::popcount(umask) > 1 ? 0 : kLow;
    case 0x1C0: return kHigh;
    case 0x08F: case 0x187: case 0x188: return 0x01;
    case 0x0DB: case 0x0DC: case 0x0DD: case 0x0DE: case 0x0DF: case 0x1D6: case 0x1D8: return kAll;
    default: break;
  }
  switch (field(event, 7, 4)) {  // The unit of the core.
    case 0x0: case 0x1: return kHigh;
    case 0x2: case 0x3: case 0x4: case 0x5: case 0xC: return kAll;
    case 0x6: case 0x7: case 0x8: case 0x9: case 0xD: return kLow;
    default: return 0;  // The northbridge has counters of its own.
  }
  // clang-format on
}

}  // namespace barecount
