// Sources: libpfm4, and Linux's events/amd/core.c and pmu-events/arch/x86/amdzen1 to 6.
#include "kernel/core/events/select.h"
#include "kernel/core/events/tables.h"

namespace barecount {
namespace {

using enum Portable;
using enum Uarch;
using select_bits::encode;

constexpr Nature kDispatched{EventClass::Speculative,
                             "counts dispatched operations, speculative ones included"};
constexpr Nature kNoX87{EventClass::Retired, "counts SSE and AVX arithmetic only, not x87"};
constexpr Nature kNotInAmdList{EventClass::Occurrences, "is not in AMD's event list for this core"};
constexpr Nature kFills{EventClass::Speculative, "counts fills of the L1D, not replacements"};
constexpr Nature kDemandFills{EventClass::Speculative, "counts demand fills of the L1D, not prefetches"};
constexpr Nature kAttempts{EventClass::Speculative, "counts prefetch attempts, which may fill another cache"};
constexpr Nature kPrefetchFills{EventClass::Speculative,
                                "counts the lines that prefetches fill, not requests"};
constexpr Nature kMissesBoth{EventClass::Speculative,
                             "counts misses in both TLB levels, not completed walks"};

// clang-format off
constexpr TableEntry kAmdEvents[] = {
    {Instructions, UnknownAmd | since(K7), encode(0xC0)},
    {Cycles, UnknownAmd | since(K7), encode(0x76), kOccurs},
    {Branches, UnknownAmd | since(K7), encode(0xC2)},
    {BranchMisses, UnknownAmd | since(K7), encode(0xC3)},
    {Conditional, since(Zen1), encode(0xD1)},
    {Taken, since(K7), encode(0xC4)},
    {Far, since(K7), encode(0xC6)},
    {Uops, since(K7), encode(0xC1), {EventClass::Uops}},

    // Unit mask 4 adds the operations that both load and store.
    {Loads, since(Bulldozer), encode(0x29, 0x05), kDispatched},
    {Stores, since(Bulldozer), encode(0x29, 0x06), kDispatched},

    {FpInstructions, {K8, Zen5}, encode(0xCB, 0x01)},
    {Flops, {K8, Family11h}, encode(0x00, 0x03), kDispatched},
    {Flops, between(Family10h, Bobcat) | Jaguar, encode(0x03, 0x7F), kNoX87},
    {Flops, Bulldozer | Zen1, encode(0x03, 0xFF), kNoX87},
    {Flops, since(Zen2), encode(0x03, 0x0F), kNoX87},

    {Interrupts, {K7, Jaguar}, encode(0xCF), kOccurs},
    {Interrupts, Zen1, encode(0x2C), kNotInAmdList},
    {Interrupts, since(Zen2), encode(0x2C), kOccurs},
    {Smis, between(Family10h, Family12h) | Bulldozer | since(Zen2), encode(0x2B), kOccurs},

    {L1dReplacements, K7, encode(0x42, 0x1F), {EventClass::Speculative, "counts fills of the L1D from the L2 only"}},
    {L1dReplacements, between(K8, Bobcat) | Jaguar, encode(0x42, 0x1F), kFills},
    {L1dReplacements, Bulldozer, encode(0x42, 0x01), kFills},
    {L1dReplacements, Zen2, encode(0x43, 0x5B), kDemandFills},
    {L1dReplacements, Zen3, encode(0x44, 0x5F), kFills},
    {L1dReplacements, since(Zen4), encode(0x44, 0xFF), kFills},
    {L1dPrefetches, between(K8, Family12h) | Bulldozer, encode(0x67, 0x02), kAttempts},
    {L1dPrefetches, {Zen1, Zen2}, encode(0x5A, 0x5B), kPrefetchFills},
    {L1dPrefetches, Zen3, encode(0x5A, 0x5F), kPrefetchFills},
    {L1dPrefetches, since(Zen4), encode(0x5A, 0xDF), kPrefetchFills},
    {DtlbWalks, {K7, Family11h}, encode(0x46), kMissesBoth},
    {DtlbWalks, between(Family10h, Family12h) | Bulldozer, encode(0x46, 0x07), kMissesBoth},
    {DtlbWalks, Bobcat | Jaguar, encode(0x46, 0x0F), kMissesBoth},
    {DtlbWalks, since(Zen1), encode(0x45, 0xF0), kMissesBoth},

    {CacheReferences, between(K8, Family12h) | Bulldozer, encode(0x7D, 0x07), kSpeculative},
    {CacheReferences, since(Zen1), encode(0x60, 0xFF), kSpeculative},
    {CacheMisses, between(K8, Family12h) | Bulldozer, encode(0x7E, 0x07), kSpeculative},
    {CacheMisses, since(Zen1), encode(0x64, 0x09), kSpeculative},
    {RefCycles, since(Zen4), encode(0x120, 0x01), kOccurs},
    {FrontendStalls, between(K8, Family12h) | Bulldozer, encode(0xD0), kOccurs},
    {FrontendStalls, Zen1, encode(0x87, 0x02), kOccurs},
    {FrontendStalls, since(Zen2), encode(0xA9), kOccurs},
    {BackendStalls, between(K8, Family12h) | Bulldozer, encode(0xD1), kOccurs},
    {BackendStalls, Zen1, encode(0x87, 0x01), kOccurs},
    {L1iMisses, {K7, Zen1}, encode(0x81), kSpeculative},
    {L1iMisses, {Zen3, Zen5}, encode(0x18E, 0x18), kSpeculative},
    {ItlbMisses, {K7, Family11h}, encode(0x85), kMissesBoth},
    {ItlbMisses, between(Family10h, Bobcat) | Jaguar, encode(0x85, 0x03), kMissesBoth},
    {ItlbMisses, Bulldozer | between(Zen1, Zen2), encode(0x85, 0x07), kMissesBoth},
    {ItlbMisses, since(Zen3), encode(0x85, 0x0F), kMissesBoth},
};
// clang-format on

}  // namespace

std::span<const TableEntry> amd_events() { return kAmdEvents; }

}  // namespace barecount
