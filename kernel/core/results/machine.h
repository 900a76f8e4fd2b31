// The part of a machine record that CPUID gives.
#pragma once

#include "kernel/core/base/version.h"
#include "kernel/core/results/records.h"

namespace barecount {

// The model poses as a guest under a signature of its own. KVM hides that, but passes the CPU's name on.
inline std::optional<Source> source_of(const CpuIdentity& cpu) {
  const std::optional<Source> source = enumerator_named<Source>(cpu.source);
  const bool is_model = cpu.hypervisor.view() == "barecount vm" || cpu.brand.view().ends_with("(model)");
  return source == Source::Vm && is_model ? Source::VmOnModel : source;
}

constexpr std::string_view width_name(Width width) { return width == Width::Bits64 ? "x86-64" : "i386"; }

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
