// The built-in profiles. Each states the few facts that matter to a PMU driver and to TCG, and no more.
#include <algorithm>

#include "host/model/profile.h"

namespace barecount::model {
namespace {

// Instruction sets, each built on an earlier one.
struct InstructionSets {
  std::string p6 = "fpu de pse tsc msr pae mce cx8 sep mtrr pge mca cmov pat pse36 mmx fxsr sse";
  std::string sse2 = p6 + " apic clflush sse2";
  std::string x86_64 = sse2 + " pni syscall nx lm lahf-lm";
  std::string core2 = x86_64 + " ssse3 cx16 sse4.1";
  std::string nehalem = core2 + " sse4.2 popcnt rdtscp";
  std::string westmere = nehalem + " aes pclmulqdq pdpe1gb";
  std::string avx = westmere + " xsave avx";
  std::string haswell = avx + " avx2 fma f16c bmi1 bmi2 abm movbe rdrand fsgsbase smep erms";
  std::string skylake = haswell + " adx clflushopt";
  std::string amd_3dnow = " mmxext 3dnow 3dnowext";
  std::string amd_sse4a = " mmxext abm sse4a";
};

struct Version {
  unsigned family, model, stepping;
};

Cpuid core(const char* vendor, Version version, uint32_t last_leaf, uint32_t last_extended_leaf,
           const std::string& features) {
  Cpuid cpuid;
  cpuid.at(0).eax = last_leaf;
  if (last_extended_leaf != 0) cpuid.at(kExtendedLeaves).eax = kExtendedLeaves + last_extended_leaf;
  cpuid.set_signature({vendor, version.family, version.model, version.stepping});
  add_features(cpuid, features);
  return cpuid;
}

// Leaf 0x0A. Intel SDM vol. 2A, CPUID, "Architectural Performance Monitoring Leaf".
struct Perfmon {
  uint32_t version, general, fixed, width;
};

Cpuid intel(Version version, uint32_t last_leaf, const std::string& features, Perfmon perfmon) {
  constexpr uint32_t kEventsListed = 7, kNoAnyThread = bit(15);
  Cpuid cpuid = core("GenuineIntel", version, last_leaf, 8, features);
  CpuidLeaf& leaf = cpuid.at(0xA);
  leaf.eax = kEventsListed << 24 | perfmon.width << 16 | perfmon.general << 8 | perfmon.version;
  if (perfmon.version >= 2) {
    cpuid.at(1).ecx |= kPerfCapabilities;
    leaf.edx = perfmon.width << 5 | perfmon.fixed;
  }
  if (perfmon.version >= 5) {
    leaf.ecx = (1U << perfmon.fixed) - 1;
    leaf.edx |= kNoAnyThread;
  }
  return cpuid;
}

// Leaf 0x1A's core types and native models.
constexpr uint32_t kGoldenCove = 0x4000'0001, kGracemont = 0x2000'0001;
constexpr uint32_t kLionCove = 0x4000'0003, kSkymont = 0x2000'0003;
constexpr uint32_t kCougarCove = 0x4000'0004, kDarkmont = 0x2000'0004;

Cpuid hybrid_core(Cpuid cpuid, uint32_t kind) {
  cpuid.at(7).edx |= kHybrid;
  cpuid.at(0x1A).eax = kind;
  return cpuid;
}

// Leaf 0x23 lists this core's own counters, and offers UMASK2 and EQ.
Cpuid with_counter_maps(Cpuid cpuid, uint32_t general, uint32_t fixed) {
  cpuid.at(7).eax = 1;
  cpuid.at(7, 1).eax = kPerfmonLeaf;
  cpuid.at(0x23) = {.eax = 0b11, .ebx = 0b11};
  cpuid.at(0x23, 1) = {.eax = general, .ebx = fixed};
  return cpuid;
}

enum class AmdCounters { Legacy, SixCounters, Version2 };

Cpuid amd(Version version, uint32_t last_leaf, const std::string& features, AmdCounters pmu) {
  Cpuid cpuid = core("AuthenticAMD", version, last_leaf, pmu == AmdCounters::Version2 ? 0x22 : 8, features);
  cpuid.at(0x8000'0001).eax = cpuid.get(1).eax;
  if (version.family >= 0x10) {
    cpuid.at(0x8000'0001).ecx |= kSvm;
    cpuid.at(kExtendedLeaves).eax = std::max(cpuid.get(kExtendedLeaves).eax, kSvmLeaf);
    cpuid.at(kSvmLeaf).edx = kNestedPaging;
  }
  if (pmu != AmdCounters::Legacy) cpuid.at(0x8000'0001).ecx |= kSixCounters;
  if (pmu == AmdCounters::Version2) {
    cpuid.at(0x8000'0021).eax = kPrefetchControl;
    cpuid.at(0x8000'0022) = {.eax = 1, .ebx = 6};
  }
  return cpuid;
}

}  // namespace

std::vector<Profile> profiles() {
  const InstructionSets has;
  std::vector<Profile> all;
  const auto add = [&](const char* name, const std::string& description, std::vector<Cpuid> cores) {
    for (Cpuid& cpuid : cores)
      cpuid.set_brand(description.substr(0, description.find(':')).append(kBrandSuffix));
    all.push_back({name, description, std::move(cores)});
  };

  const Cpuid skylake = intel({6, 0x5E, 3}, 0x16, has.skylake, {4, 4, 3, 48});
  add("ideal", "Ideal Skylake: no miscounts", {skylake});
  all.back().options.miscounts = false;

  const std::string zen = has.skylake + has.amd_sse4a + " clwb";
  add("k7", "AMD Athlon XP: 32-bit, 4 counters",
      {amd({6, 0xA, 0}, 1, has.p6 + " apic syscall" + has.amd_3dnow, AmdCounters::Legacy)});
  add("k8", "AMD Athlon 64: 4 counters",
      {amd({0xF, 0x2F, 2}, 1, has.x86_64 + has.amd_3dnow, AmdCounters::Legacy)});
  add("phenom", "AMD Phenom: family 10h, 4 counters",
      {amd({0x10, 2, 3}, 5, has.x86_64 + has.amd_3dnow + has.amd_sse4a + " cx16 popcnt rdtscp pdpe1gb",
           AmdCounters::Legacy)});
  add("bulldozer", "AMD Bulldozer: family 15h, 6 counters with constraints",
      {amd({0x15, 1, 2}, 0xD, has.avx + has.amd_sse4a, AmdCounters::SixCounters)});
  add("zen2", "AMD Zen 2: 6 counters", {amd({0x17, 0x71, 0}, 0x10, zen, AmdCounters::SixCounters)});
  add("zen3", "AMD Zen 3: 6 counters", {amd({0x19, 0x21, 0}, 0x10, zen, AmdCounters::SixCounters)});
  add("zen4", "AMD Zen 4: PerfMonV2", {amd({0x19, 0x61, 2}, 0x10, zen, AmdCounters::Version2)});
  add("zen5", "AMD Zen 5: PerfMonV2", {amd({0x1A, 0x44, 0}, 0x10, zen, AmdCounters::Version2)});

  add("p6", "Intel Pentium III: 32-bit, no SSE2, no APIC", {core("GenuineIntel", {6, 8, 6}, 2, 0, has.p6)});
  add("pentium4", "Intel Pentium 4: NetBurst, 32-bit", {core("GenuineIntel", {0xF, 2, 9}, 2, 4, has.sse2)});
  add("prescott", "Intel Pentium 4 Prescott: NetBurst, 64-bit",
      {core("GenuineIntel", {0xF, 4, 3}, 5, 8, has.x86_64)});
  add("coreduo", "Intel Core Duo: 32-bit, perfmon 1",
      {intel({6, 0xE, 8}, 0xA, has.sse2 + " pni nx", {1, 2, 0, 40})});
  add("core2", "Intel Core 2: perfmon 2", {intel({6, 0x17, 7}, 0xA, has.core2, {2, 2, 3, 40})});
  add("atom", "Intel Atom: Bonnell, perfmon 3",
      {intel({6, 0x1C, 2}, 0xA, has.x86_64 + " ssse3 cx16 movbe", {3, 2, 3, 40})});
  add("nehalem", "Intel Nehalem: perfmon 3", {intel({6, 0x1A, 5}, 0xB, has.nehalem, {3, 4, 3, 48})});
  add("westmere", "Intel Westmere: perfmon 3", {intel({6, 0x2C, 2}, 0xB, has.westmere, {3, 4, 3, 48})});
  add("sandybridge", "Intel Sandy Bridge: perfmon 3, 8 counters",
      {intel({6, 0x2D, 7}, 0xD, has.avx, {3, 8, 3, 48})});
  add("haswell", "Intel Haswell: perfmon 3", {intel({6, 0x3C, 3}, 0xD, has.haswell, {3, 4, 3, 48})});
  add("skylake", "Intel Skylake: perfmon 4", {skylake});
  add("icelake", "Intel Ice Lake: perfmon 5", {intel({6, 0x7E, 5}, 0x1B, has.skylake, {5, 8, 4, 48})});

  // On hybrid parts leaf 0x0A gives what the two kinds of core have in common.
  const Cpuid alderlake = intel({6, 0x97, 2}, 0x20, has.skylake + " clwb", {5, 6, 3, 48});
  const Cpuid arrowlake = intel({6, 0xC6, 2}, 0x23, has.skylake + " clwb", {6, 8, 3, 48});
  const Cpuid pantherlake = intel({6, 0xCC, 2}, 0x23, has.skylake + " clwb", {6, 8, 3, 48});
  add("alderlake-p", "Intel Alder Lake: a P-core", {hybrid_core(alderlake, kGoldenCove)});
  add("alderlake-e", "Intel Alder Lake: an E-core", {hybrid_core(alderlake, kGracemont)});
  add("arrowlake-p", "Intel Arrow Lake: a P-core, perfmon 6",
      {with_counter_maps(hybrid_core(arrowlake, kLionCove), 0x3FF, 0xF)});
  add("arrowlake-e", "Intel Arrow Lake: an E-core, perfmon 6",
      {with_counter_maps(hybrid_core(arrowlake, kSkymont), 0xFF, 0x77)});
  add("pantherlake-p", "Intel Panther Lake: a P-core, perfmon 6",
      {with_counter_maps(hybrid_core(pantherlake, kCougarCove), 0x3FF, 0xF)});
  add("pantherlake-e", "Intel Panther Lake: an E-core, perfmon 6",
      {with_counter_maps(hybrid_core(pantherlake, kDarkmont), 0xFF, 0x77)});
  add("hybrid", "Intel Alder Lake: a P-core that boots, and an E-core",
      {hybrid_core(alderlake, kGoldenCove), hybrid_core(alderlake, kGracemont)});
  return all;
}

}  // namespace barecount::model
