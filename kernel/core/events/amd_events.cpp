// Sources: libpfm4, and Linux's events/amd/core.c and pmu-events/arch/x86/amdzen1 to 5.
#include "kernel/core/events/select.h"
#include "kernel/core/events/tables.h"

namespace barecount {
namespace {

using enum Portable;
using enum Uarch;
using select_bits::encode;

constexpr Nature kDispatched{Work::Speculative, "counts dispatched operations, speculative ones included"};
constexpr Nature kNoX87{Work::Retired, "counts SSE and AVX arithmetic only, not x87"};
constexpr Nature kNotListed{Work::Occurrences, "is not in AMD's event list for this core"};
constexpr Nature kFills{Work::Speculative, "counts fills of the L1D, not replacements"};
constexpr Nature kDemandFills{Work::Speculative, "counts demand fills of the L1D, not prefetches"};
constexpr Nature kAttempts{Work::Speculative, "counts prefetch attempts, which may fill another cache"};
constexpr Nature kPrefetchFills{Work::Speculative, "counts the lines that prefetches fill, not requests"};
constexpr Nature kL2Misses{Work::Speculative, "counts misses in both TLB levels, not completed walks"};

// clang-format off
constexpr TableEntry kAmdEvents[] = {
    {Instructions, {UnknownAmd, Zen5}, encode(0xC0)},
    {Cycles, {UnknownAmd, Zen5}, encode(0x76), kOccurs},
    {Branches, {UnknownAmd, Zen5}, encode(0xC2)},
    {BranchMisses, {UnknownAmd, Zen5}, encode(0xC3)},
    {Conditional, {Zen1, Zen5}, encode(0xD1)},
    {Taken, {K7, Zen5}, encode(0xC4)},
    {Far, {K7, Zen5}, encode(0xC6)},
    {Uops, {K7, Zen5}, encode(0xC1), {Work::Uops}},

    // Unit mask 4 adds the operations that both load and store.
    {Loads, {Bulldozer, Zen5}, encode(0x29, 0x05), kDispatched},
    {Stores, {Bulldozer, Zen5}, encode(0x29, 0x06), kDispatched},

    {FpInstructions, {K8, Zen5}, encode(0xCB, 0x01)},
    {Flops, {K8, Family11h}, encode(0x00, 0x03), kDispatched},
    {Flops, {Family10h, Bobcat}, encode(0x03, 0x7F), kNoX87},
    {Flops, Jaguar, encode(0x03, 0x7F), kNoX87},
    {Flops, Bulldozer, encode(0x03, 0xFF), kNoX87},
    {Flops, Zen1, encode(0x03, 0xFF), kNoX87},
    {Flops, {Zen2, Zen5}, encode(0x03, 0x0F), kNoX87},

    {Interrupts, {K7, Jaguar}, encode(0xCF), kOccurs},
    {Interrupts, Zen1, encode(0x2C), kNotListed},
    {Interrupts, {Zen2, Zen5}, encode(0x2C), kOccurs},
    {Smis, {Family10h, Family12h}, encode(0x2B), kOccurs},
    {Smis, Bulldozer, encode(0x2B), kOccurs},
    {Smis, {Zen2, Zen5}, encode(0x2B), kOccurs},

    {L1dReplacements, K7, encode(0x42, 0x1F), {Work::Speculative, "counts fills of the L1D from the L2 only"}},
    {L1dReplacements, {K8, Bobcat}, encode(0x42, 0x1F), kFills},
    {L1dReplacements, Jaguar, encode(0x42, 0x1F), kFills},
    {L1dReplacements, Bulldozer, encode(0x42, 0x01), kFills},
    {L1dReplacements, Zen2, encode(0x43, 0x5B), kDemandFills},
    {L1dReplacements, Zen3, encode(0x44, 0x5F), kFills},
    {L1dReplacements, {Zen4, Zen5}, encode(0x44, 0xFF), kFills},
    {L1dPrefetches, {K8, Family12h}, encode(0x67, 0x02), kAttempts},
    {L1dPrefetches, Bulldozer, encode(0x67, 0x02), kAttempts},
    {L1dPrefetches, {Zen1, Zen2}, encode(0x5A, 0x5B), kPrefetchFills},
    {L1dPrefetches, Zen3, encode(0x5A, 0x5F), kPrefetchFills},
    {L1dPrefetches, {Zen4, Zen5}, encode(0x5A, 0xDF), kPrefetchFills},
    {DtlbWalks, {K7, Family11h}, encode(0x46), kL2Misses},
    {DtlbWalks, {Family10h, Family12h}, encode(0x46, 0x07), kL2Misses},
    {DtlbWalks, Bobcat, encode(0x46, 0x0F), kL2Misses},
    {DtlbWalks, Jaguar, encode(0x46, 0x0F), kL2Misses},
    {DtlbWalks, Bulldozer, encode(0x46, 0x07), kL2Misses},
    {DtlbWalks, {Zen1, Zen5}, encode(0x45, 0xF0), kL2Misses},

    {CacheReferences, {K8, Family12h}, encode(0x7D, 0x07), kSpeculative},
    {CacheReferences, Bulldozer, encode(0x7D, 0x07), kSpeculative},
    {CacheReferences, {Zen1, Zen5}, encode(0x60, 0xFF), kSpeculative},
    {CacheMisses, {K8, Family12h}, encode(0x7E, 0x07), kSpeculative},
    {CacheMisses, Bulldozer, encode(0x7E, 0x07), kSpeculative},
    {CacheMisses, {Zen1, Zen5}, encode(0x64, 0x09), kSpeculative},
    {RefCycles, {Zen4, Zen5}, encode(0x120, 0x01), kOccurs},
    {FrontendStalls, {K8, Family12h}, encode(0xD0), kOccurs},
    {FrontendStalls, Bulldozer, encode(0xD0), kOccurs},
    {FrontendStalls, Zen1, encode(0x87, 0x02), kOccurs},
    {FrontendStalls, {Zen2, Zen5}, encode(0xA9), kOccurs},
    {BackendStalls, {K8, Family12h}, encode(0xD1), kOccurs},
    {BackendStalls, Bulldozer, encode(0xD1), kOccurs},
    {BackendStalls, Zen1, encode(0x87, 0x01), kOccurs},
    {L1iMisses, {K7, Zen1}, encode(0x81), kSpeculative},
    {L1iMisses, {Zen3, Zen5}, encode(0x18E, 0x18), kSpeculative},
    {ItlbMisses, {K7, Family11h}, encode(0x85), kL2Misses},
    {ItlbMisses, {Family10h, Bobcat}, encode(0x85, 0x03), kL2Misses},
    {ItlbMisses, Jaguar, encode(0x85, 0x03), kL2Misses},
    {ItlbMisses, Bulldozer, encode(0x85, 0x07), kL2Misses},
    {ItlbMisses, {Zen1, Zen2}, encode(0x85, 0x07), kL2Misses},
    {ItlbMisses, {Zen3, Zen5}, encode(0x85, 0x0F), kL2Misses},
};
// clang-format on

}  // namespace

std::span<const TableEntry> amd_events() { return kAmdEvents; }

}  // namespace barecount
