// Which CPU this core is.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernel/core/base/text.h"
#include "kernel/core/cpu/cpu_io.h"
#include "kernel/core/cpu/microarchitecture.h"

namespace barecount {

enum class CoreType : uint8_t { Uniform, Performance, Efficient };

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
  uint32_t last_leaf = 0, last_extended_leaf = 0;
  bool has_perf_capabilities = false;  // The MSR of that name.
  CpuidLeaf structured_features;       // Leaf 7, on Intel.
};

// Lifts the firmware's CPUID cap first, so call it before any other use of CPUID on this core.
CpuIdentity identify_cpu(CpuIo& io);

}  // namespace barecount
