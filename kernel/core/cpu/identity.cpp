#include "kernel/core/cpu/identity.h"

#include <initializer_list>

#include "kernel/core/cpu/bits.h"

namespace barecount {
namespace {

constexpr uint32_t kMicrocodeRevision = 0x8B;  // IA32_BIOS_SIGN_ID, and AMD's PATCH_LEVEL
constexpr uint32_t kMiscEnable = 0x1A0;
constexpr uint64_t kLimitCpuid = bit(22);
constexpr uint32_t kHypervisorLeaf = 0x4000'0000, kExtendedLeaf = 0x8000'0000;
constexpr std::string_view kModelName = "barecount model";

struct Hypervisor {
  std::string_view signature, name;
};
constexpr Hypervisor kHypervisors[] = {
    {"KVMKVMKVM", "KVM"},           {"Linux KVM Hv", "KVM"},     {"TCGTCGTCGTCG", "QEMU TCG"},
    {"VMwareVMware", "VMware"},     {"Microsoft Hv", "Hyper-V"}, {"XenVMMXenVMM", "Xen"},
    {"VBoxVBoxVBox", "VirtualBox"}, {"bhyve bhyve", "bhyve"},    {"ACRNACRNACRN", "ACRN"},
    {"lrpepyh  vr", "Parallels"},   {"barecountmdl", kModelName}};

void put_letters(Sink& sink, std::initializer_list<uint32_t> registers) {
  for (const uint32_t value : registers) {
    for (unsigned low = 0; low < 32; low += 8) {
      const auto letter = static_cast<char>(value >> low);
      if (letter != 0) put(sink, letter >= ' ' && letter <= '~' ? letter : '?');
    }
  }
}

Maker maker_of(std::string_view vendor) {
  if (vendor == "GenuineIntel") return Maker::Intel;
  if (vendor == "AuthenticAMD") return Maker::Amd;
  if (vendor == "HygonGenuine") return Maker::Hygon;
  if (vendor == "CentaurHauls" || trim(vendor) == "Shanghai") return Maker::Zhaoxin;
  return Maker::Other;
}

// Linux's arch/x86/lib/cpu.c.
void decode_signature(CpuIdentity& cpu, uint32_t signature) {
  cpu.family = field(signature, 11, 8);
  if (cpu.family == 0xF) cpu.family += field(signature, 27, 20);
  cpu.model = field(signature, 7, 4);
  if (cpu.family >= 6) cpu.model += field(signature, 19, 16) << 4;
  cpu.stepping = field(signature, 3, 0);
}

// Firmware can hide every leaf above 2, for old systems. Linux's cpu/intel.c.
bool lift_cpuid_cap(CpuIo& io, const CpuIdentity& cpu) {
  if (cpu.maker != Maker::Intel || cpu.family < 6 || (cpu.family == 6 && cpu.model < 0x0D)) return false;
  const uint64_t features = io.read_msr(kMiscEnable).value_or(0);
  return (features & kLimitCpuid) != 0 && io.write_msr(kMiscEnable, features & ~kLimitCpuid);
}

void read_brand(CpuIo& io, CpuIdentity& cpu) {
  // A CPU without extended leaves answers with another leaf's contents.
  const uint32_t last = io.cpuid(kExtendedLeaf, 0).eax;
  cpu.last_extended_leaf = (last & 0xFFFF'0000) == kExtendedLeaf ? last : 0;
  if (cpu.last_extended_leaf < kExtendedLeaf + 4) return;
  Text<48> padded;
  for (uint32_t part = 2; part <= 4; ++part) {
    const CpuidLeaf leaf = io.cpuid(kExtendedLeaf + part, 0);
    put_letters(padded, {leaf.eax, leaf.ebx, leaf.ecx, leaf.edx});
  }
  cpu.brand.write(trim(padded));
}

Text<24> read_hypervisor(CpuIo& io) {
  const CpuidLeaf leaf = io.cpuid(kHypervisorLeaf, 0);
  Text<12> signature;
  put_letters(signature, {leaf.ebx, leaf.ecx, leaf.edx});
  for (const Hypervisor& known : kHypervisors) {
    if (trim(signature) == known.signature) return Text<24>::of(known.name);
  }
  return Text<24>::of(trim(signature).empty() ? "unnamed hypervisor" : trim(signature));
}

std::optional<uint64_t> read_microcode(CpuIo& io, const CpuIdentity& cpu) {
  if (cpu.maker == Maker::Intel && cpu.family >= 6) {
    // Leaf 1 deposits the revision in the high half. Linux's intel_get_microcode_revision.
    if (!io.write_msr(kMicrocodeRevision, 0)) return std::nullopt;
    io.cpuid(1, 0);
    if (const auto value = io.read_msr(kMicrocodeRevision)) return field(*value, 63, 32);
  } else if ((cpu.maker == Maker::Amd || cpu.maker == Maker::Hygon) && cpu.family >= 0xF) {
    if (const auto value = io.read_msr(kMicrocodeRevision)) return field(*value, 31, 0);
  }
  return std::nullopt;
}

Uarch unknown_core_of(Maker maker) {
  if (maker == Maker::Amd || maker == Maker::Hygon) return Uarch::UnknownAmd;
  return maker == Maker::Zhaoxin ? Uarch::UnknownZhaoxin : Uarch::UnknownIntel;
}

void find_core(CpuIo& io, CpuIdentity& cpu) {
  constexpr uint32_t kAtom = 0x20, kCore = 0x40, kCrestmont = 2;
  const bool intel = cpu.maker == Maker::Intel;
  if (intel && cpu.last_leaf >= 7) cpu.structured_features = io.cpuid(7, 0);
  const uint32_t hybrid_leaf = intel && cpu.last_leaf >= 0x1A ? io.cpuid(0x1A, 0).eax : 0;
  const uint32_t type = field(hybrid_leaf, 31, 24);
  if (has_bit(cpu.structured_features.edx, 15)) {
    if (type == kAtom) cpu.core_type = CoreType::Efficient;
    if (type == kCore) cpu.core_type = CoreType::Performance;
  }

  cpu.uarch = unknown_core_of(cpu.maker);
  for (const KnownCpu& known : known_cpus()) {
    if (known.maker != cpu.maker || known.family != cpu.family) continue;
    if (cpu.model < known.first_model || cpu.model > known.last_model) continue;
    cpu.uarch = type == kAtom ? known.efficient : known.uarch;
    if (cpu.uarch == known.uarch) cpu.native = known.native;
    // Arrow Lake H has two kinds of E-core.
    if (cpu.uarch == Uarch::Skymont && field(hybrid_leaf, 23, 0) == kCrestmont) cpu.uarch = Uarch::Crestmont;
    break;
  }
  cpu.microarchitecture = name_of(cpu.uarch);
}

}  // namespace

CpuIdentity identify_cpu(CpuIo& io) {
  CpuIdentity cpu;
  const CpuidLeaf vendor = io.cpuid(0, 0);
  put_letters(cpu.vendor, {vendor.ebx, vendor.edx, vendor.ecx});
  cpu.maker = maker_of(cpu.vendor);
  const CpuidLeaf features = io.cpuid(1, 0);
  decode_signature(cpu, features.eax);
  cpu.has_perf_capabilities = has_bit(features.ecx, 15);
  cpu.last_leaf = lift_cpuid_cap(io, cpu) ? io.cpuid(0, 0).eax : vendor.eax;

  read_brand(io, cpu);
  if (has_bit(features.ecx, 31)) cpu.hypervisor = read_hypervisor(io);
  cpu.source = cpu.hypervisor.empty() ? "hardware" : cpu.hypervisor.view() == kModelName ? "model" : "vm";
  cpu.microcode = read_microcode(io, cpu);
  find_core(io, cpu);
  return cpu;
}

}  // namespace barecount
