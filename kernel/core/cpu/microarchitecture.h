// The cores that have an event table, and the CPUID signatures that select them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace barecount {

enum class Maker : uint8_t { Other, Intel, Amd, Hygon, Zhaoxin };

// Each lineage runs from its oldest core to its newest, so that tables can name ranges.
// clang-format off
enum class Uarch : uint8_t {
  UnknownIntel, P6, PentiumM, CoreDuo, Core2, Nehalem, Westmere, SandyBridge, IvyBridge, Haswell, Broadwell,
  Skylake, IceLake, GoldenCove, RedwoodCove, LionCove, CougarCove,
  Bonnell, Silvermont, Goldmont, GoldmontPlus, Tremont, Gracemont, Crestmont, Skymont, Darkmont,
  NetBurst,
  UnknownAmd, K7, K8, Family11h, Family10h, Family12h, Bobcat, Bulldozer, Jaguar, Zen1, Zen2, Zen3, Zen4, Zen5,
  UnknownZhaoxin, Wudaokou, Lujiazui,
};
// clang-format on

struct UarchRange {
  Uarch first, last;

  constexpr UarchRange(Uarch only) : first(only), last(only) {}
  constexpr UarchRange(Uarch from, Uarch to) : first(from), last(to) {}
  constexpr bool has(Uarch uarch) const { return first <= uarch && uarch <= last; }
};

// Empty for the unknown ones.
std::string_view name_of(Uarch uarch);
UarchRange lineage_of(Uarch uarch);

// libpfm4's table of native event names for a CPU.
struct NativeTable {
  std::string_view name = {};  // Empty where there is none.
  bool borrowed = false;       // It was written for another product with the same core.
};

struct KnownCpu {
  Maker maker;
  uint8_t family, first_model, last_model;
  Uarch uarch;
  NativeTable native = {};
  Uarch efficient = uarch;  // The E-cores of a hybrid.
};

std::span<const KnownCpu> known_cpus();

}  // namespace barecount
