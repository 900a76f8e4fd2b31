#include <type_traits>

#include "kernel/core/pmu/drivers.h"

namespace barecount {
namespace {

static_assert(std::is_trivially_destructible_v<PmuSlot>);

Failure no_pmu(const CpuIdentity& cpu, std::string_view cause) {
  const std::string_view hypervisor = cpu.hypervisor;
  Reason reason = Reason::of("no PMU: ", cause, ". ");
  if (hypervisor == "QEMU TCG") {
    print(reason,
          "QEMU's TCG emulates none: use `barecount run`, which supplies a model of one, or boot a real PC");
  } else if (hypervisor == "KVM") {
    print(reason,
          "Start QEMU with -cpu host, and check that the host has a PMU and that kvm.enable_pmu is Y. "
          "KVM offers no PMU on a host with P-cores and E-cores");
  } else if (cpu.source == "model") {
    print(reason, "The model has no working counters for this CPU: see `barecount list cpus`");
  } else if (cpu.source == "vm") {
    print(reason, "Turn on virtual performance counters in ", hypervisor, ", or boot a real PC");
  } else {
    print(reason,
          "Look for a firmware setting that disables performance monitoring; an emulator, or a CPU "
          "older than the Pentium Pro and the Athlon, has none that barecount can drive");
  }
  return {reason};
}

// For a guest whose signature says nothing of the host, whose counters it gets.
CpuIdentity without_table(CpuIdentity cpu, Uarch unknown) {
  cpu.uarch = unknown;
  cpu.microarchitecture = {};
  cpu.native = {};
  cpu.has_true_signature = false;
  return cpu;
}

}  // namespace

Result<Pmu*> PmuSlot::choose(CpuIo& io, const CpuIdentity& cpu) {
  if (cpu.maker == Maker::Amd || cpu.maker == Maker::Hygon) {
    if (cpu.family < 6) return fail("this CPU is older than the K7");
    // QEMU's default CPU has a K7's or a K8's signature on any AMD host.
    const bool is_default = cpu.source == "vm" && between(Uarch::K7, Uarch::K8).has(cpu.uarch);
    return &amd_.emplace(io, is_default ? without_table(cpu, Uarch::UnknownAmd) : cpu);
  }
  const bool is_older = cpu.has(kNoArchitecturalPerfmon);
  if (const PerfmonLeaf leaf{cpu.leaf(io, 0xA)}; leaf.version != 0 && leaf.counters != 0)
    return &intel_.emplace(io, is_older ? without_table(cpu, Uarch::UnknownIntel) : cpu, leaf);
  if (!is_older) return fail("CPUID leaf 0xA lists no counters");
  if (cpu.uarch != Uarch::NetBurst) return &p6_.emplace(io, cpu);
  if (!is_set(io, kPerfmonAvailable))
    return fail(kPerfmonAvailable.msr, " says that performance monitoring is absent");
  return &netburst_.emplace(io, cpu);
}

Result<Pmu*> PmuSlot::detect(CpuIo& io, const CpuIdentity& cpu, const EventFile& event_file) {
  Result<Pmu*> driver = choose(io, cpu);
  if (!driver.ok()) return no_pmu(cpu, driver.reason());
  if (const Status taken = driver.value()->take_over(event_file); !taken.ok())
    return no_pmu(cpu, taken.reason());
  return driver;
}

}  // namespace barecount
