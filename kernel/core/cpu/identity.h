// Which CPU this core is.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernel/core/base/text.h"
#include "kernel/core/cpu/features.h"
#include "kernel/core/cpu/microarchitecture.h"

namespace barecount {

enum class CoreType : uint8_t { Uniform, Performance, Efficient };
inline constexpr uint8_t kIntelAtom = 0x20, kIntelCore = 0x40;  // The core types of CPUID leaf 0x1A.

Maker maker_of(std::string_view vendor);

struct CpuIdentity {
  Text<12> vendor;
  Text<48> brand;
  uint32_t family = 0, model = 0, stepping = 0;
  std::optional<uint64_t> microcode;
  Text<24> hypervisor;                 // Empty on hardware.
  std::string_view source;             // "hardware", "vm" or "model"
  std::string_view microarchitecture;  // Empty for a CPU that no table knows.
  CoreType core_type = CoreType::Uniform;

  Maker maker = Maker::Other;
  Uarch uarch = Uarch::UnknownIntel;
  NativeTable native;
  bool has_true_signature = true;              // Not where a guest poses as an older CPU than its host.
  uint32_t hybrid_type = 0, native_model = 0;  // Of CPUID leaf 0x1A, or 0.
  uint32_t last_leaf = 0, last_extended_leaf = 0;
  Features features;

  bool has(Feature flag) const { return features.has(flag); }
  bool has(Quirk quirk) const { return has_quirk(uarch, quirk); }
  // Zeros past the last leaf, where a CPU would answer with another leaf's contents.
  CpuidLeaf leaf(CpuIo& io, uint32_t number, uint32_t subleaf = 0) const {
    return number <= (number < 0x8000'0000 ? last_leaf : last_extended_leaf) ? io.cpuid(number, subleaf)
                                                                             : CpuidLeaf{};
  }
};

// First turns on what the firmware has hidden from CPUID, so call it before any other use of CPUID on this
// core.
CpuIdentity identify_cpu(CpuIo& io);

}  // namespace barecount
