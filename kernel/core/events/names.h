// The names that mean the same on every CPU.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace barecount {

// clang-format off
enum class Portable : uint8_t {
  Instructions, Cycles, Branches, Conditional, Taken, Far, Loads, Stores, Uops, FpInstructions, Flops,
  Interrupts, Smis, L1dReplacements, L1dLoadMisses, L1dPrefetches, DtlbWalks,
  // perf's other generic events.
  BranchMisses, CacheReferences, CacheMisses, RefCycles, BusCycles, FrontendStalls, BackendStalls,
  L1iMisses, ItlbMisses,
};
// clang-format on

struct PortableName {
  Portable event;
  std::string_view name;
  std::string_view noun;  // As in "has no ... event".
  std::string_view summary;
  std::array<std::string_view, 4> aliases = {};
};

std::span<const PortableName> portable_names();
const PortableName& about(Portable event);
// Empty for no event.
std::string_view name_of(std::optional<Portable> event);

// By name or alias, in any letter case.
std::optional<Portable> find_portable(std::string_view name);

// A name that perf or PAPI knows and that has no portable event, such as LLC-loads or PAPI_BR_NTK.
bool is_unmapped_name(std::string_view name);
// Events that Linux itself counts, such as page-faults.
bool is_perf_software_name(std::string_view name);

}  // namespace barecount
