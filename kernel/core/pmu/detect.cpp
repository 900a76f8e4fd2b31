#include "kernel/core/pmu/detect.h"

#include <type_traits>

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
  } else if (cpu.source == "vm") {
    print(reason, "Turn on virtual performance counters in ", hypervisor, ", or boot a real PC");
  } else {
    print(reason,
          "Look for a firmware setting that disables performance monitoring; an emulator, or a CPU "
          "older than the Pentium Pro and the Athlon, has none that barecount can drive");
  }
  return {reason};
}

CpuIdentity without_table(CpuIdentity cpu, Uarch unknown) {
  cpu.uarch = unknown;
  cpu.microarchitecture = {};
  cpu.native = {};
  return cpu;
}

// A hypervisor may pair a signature from before architectural perfmon with its host's counters.
CpuIdentity as_architectural(const CpuIdentity& cpu) {
  const bool is_older = UarchRange{Uarch::P6, Uarch::PentiumM}.has(cpu.uarch) || cpu.uarch == Uarch::NetBurst;
  return is_older ? without_table(cpu, Uarch::UnknownIntel) : cpu;
}

// QEMU's default CPU has a K7's or a K8's signature, and KVM gives it the counters of any AMD host.
CpuIdentity as_amd_host(const CpuIdentity& cpu) {
  const bool is_default = cpu.source == "vm" && UarchRange{Uarch::K7, Uarch::K8}.has(cpu.uarch);
  return is_default ? without_table(cpu, Uarch::UnknownAmd) : cpu;
}

}  // namespace

Result<Driver*> PmuSlot::choose(CpuIo& io, const CpuIdentity& cpu) {
  if (cpu.maker == Maker::Amd || cpu.maker == Maker::Hygon) {
    if (cpu.family < 6) return fail("this CPU is older than the K7");
    return &amd_.emplace(io, as_amd_host(cpu));
  }
  const CpuidLeaf leaf = cpu.last_leaf >= 0xA ? io.cpuid(0xA, 0) : CpuidLeaf{};
  if (field(leaf.eax, 7, 0) != 0 && field(leaf.eax, 15, 8) != 0)
    return &intel_.emplace(io, as_architectural(cpu), leaf);
  if (UarchRange{Uarch::P6, Uarch::PentiumM}.has(cpu.uarch)) return &p6_.emplace(io, cpu);
  if (cpu.uarch != Uarch::NetBurst) return fail("CPUID leaf 0xA lists no counters");
  constexpr uint32_t kMiscEnable = 0x1A0;
  if (!has_bit(io.read_msr(kMiscEnable).value_or(0), 7))
    return fail("MSR 0x1a0 says that performance monitoring is absent");
  return &netburst_.emplace(io, cpu);
}

Result<Pmu*> PmuSlot::detect(CpuIo& io, const CpuIdentity& cpu) {
  const Result<Driver*> driver = choose(io, cpu);
  if (!driver.ok()) return no_pmu(cpu, driver.reason());
  if (const Status taken = driver.value()->take_over(); !taken.ok()) return no_pmu(cpu, taken.reason());
  return driver.value();
}

}  // namespace barecount
