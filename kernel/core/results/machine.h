// The part of a machine record that CPUID gives.
#pragma once

#include <bit>

#include "kernel/core/base/version.h"
#include "kernel/core/results/records.h"

namespace barecount {

// The model poses as a guest under a signature of its own. KVM hides that, but passes the CPU's name on.
inline std::optional<Source> source_of(const CpuIdentity& cpu) {
  const std::optional<Source> source = enumerator_named<Source>(cpu.source);
  const bool is_model = cpu.hypervisor.view() == "barecount vm" || cpu.brand.view().ends_with("(model)");
  return source == Source::Vm && is_model ? Source::VmOnModel : source;
}

// perf lays out NetBurst's codes in another way than we do.
constexpr bool is_netburst(const MachineRecord& machine) {
  return machine.vendor == "GenuineIntel" && machine.family == 15U;
}

constexpr std::string_view width_name(Width width) { return width == Width::Bits64 ? "x86-64" : "i386"; }

// The options that the model was started with. Without them a stick's results could not be told from another
// model's. Each has 64 bytes, in four subleaves of its second CPUID leaf.
class ModelOptions {
 public:
  Texts read(CpuIo& io, const CpuIdentity& cpu) {
    if (cpu.source != "model" && cpu.hypervisor.view() != "barecount vm") return {};
    size_t size = 0;
    for (uint32_t subleaf = 0; size < options_.size(); ++size) {
      std::array<CpuidLeaf, 4> leaves{io.cpuid(0x4000'0001, subleaf++)};
      if (leaves[0].eax == 0) break;
      for (CpuidLeaf& leaf : std::span{leaves}.subspan(1)) leaf = io.cpuid(0x4000'0001, subleaf++);
      letters_[size] = std::bit_cast<Letters>(leaves);
      options_[size] = {letters_[size].begin(), std::ranges::find(letters_[size], '\0')};
    }
    return Texts{options_}.first(size);
  }

 private:
  using Letters = std::array<char, 64>;
  std::array<Letters, 256> letters_{};
  std::array<std::string_view, 256> options_{};
};

// Its texts point into `cpu`.
inline MachineRecord machine_record(const CpuIdentity& cpu, Width kernel) {
  return {.source = source_of(cpu),
          .cpu = cpu.brand.empty() ? cpu.vendor.view() : cpu.brand.view(),
          .vendor = cpu.vendor,
          .family = cpu.family,
          .model = cpu.model,
          .stepping = cpu.stepping,
          .microcode = cpu.microcode ? std::optional{Hex{*cpu.microcode}} : std::nullopt,
          .microarchitecture = cpu.microarchitecture,
          .hypervisor = cpu.hypervisor,
          .kernel = width_name(kernel),
          .version = kVersion};
}

}  // namespace barecount
