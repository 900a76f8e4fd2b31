#include "host/model/features.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace barecount::model {
namespace {

struct CpuidRegister {
  uint32_t leaf;
  uint32_t CpuidLeaf::*in;
};
constexpr CpuidRegister k1Edx{1, &CpuidLeaf::edx}, k1Ecx{1, &CpuidLeaf::ecx}, k7Ebx{7, &CpuidLeaf::ebx};
constexpr CpuidRegister kExtendedEdx{0x8000'0001, &CpuidLeaf::edx},
    kExtendedEcx{0x8000'0001, &CpuidLeaf::ecx};

struct QemuFeature {
  std::string_view name;
  CpuidRegister word;
  unsigned position;
};

// What QEMU 7.2's TCG provides, less what only an operating system would use. With SMAP it takes a far
// return in ring 3 for an access of the kernel's, and Linux kills the program.
// clang-format off
constexpr QemuFeature kFeatures[] = {
    {"fpu", k1Edx, 0}, {"de", k1Edx, 2}, {"pse", k1Edx, 3}, {"tsc", k1Edx, 4}, {"msr", k1Edx, 5},
    {"pae", k1Edx, 6}, {"mce", k1Edx, 7}, {"cx8", k1Edx, 8}, {"apic", k1Edx, 9}, {"sep", k1Edx, 11},
    {"mtrr", k1Edx, 12}, {"pge", k1Edx, 13}, {"mca", k1Edx, 14}, {"cmov", k1Edx, 15}, {"pat", k1Edx, 16},
    {"pse36", k1Edx, 17}, {"clflush", k1Edx, 19}, {"mmx", k1Edx, 23}, {"fxsr", k1Edx, 24}, {"sse", k1Edx, 25},
    {"sse2", k1Edx, 26},
    {"pni", k1Ecx, 0}, {"pclmulqdq", k1Ecx, 1}, {"ssse3", k1Ecx, 9}, {"fma", k1Ecx, 12}, {"cx16", k1Ecx, 13},
    {"sse4.1", k1Ecx, 19}, {"sse4.2", k1Ecx, 20}, {"movbe", k1Ecx, 22}, {"popcnt", k1Ecx, 23},
    {"aes", k1Ecx, 25}, {"xsave", k1Ecx, 26}, {"avx", k1Ecx, 28}, {"f16c", k1Ecx, 29}, {"rdrand", k1Ecx, 30},
    {"fsgsbase", k7Ebx, 0}, {"bmi1", k7Ebx, 3}, {"avx2", k7Ebx, 5}, {"smep", k7Ebx, 7}, {"bmi2", k7Ebx, 8},
    {"erms", k7Ebx, 9}, {"adx", k7Ebx, 19}, {"clflushopt", k7Ebx, 23}, {"clwb", k7Ebx, 24},
    {"syscall", kExtendedEdx, 11}, {"nx", kExtendedEdx, 20}, {"mmxext", kExtendedEdx, 22},
    {"pdpe1gb", kExtendedEdx, 26}, {"rdtscp", kExtendedEdx, 27}, {"lm", kExtendedEdx, 29},
    {"3dnowext", kExtendedEdx, 30}, {"3dnow", kExtendedEdx, 31},
    {"lahf-lm", kExtendedEcx, 0}, {"abm", kExtendedEcx, 5}, {"sse4a", kExtendedEcx, 6},
};
// clang-format on

const QemuFeature& feature_named(std::string_view name) {
  const auto* found = std::ranges::find(kFeatures, name, &QemuFeature::name);
  if (found == std::end(kFeatures))
    throw std::logic_error(fmt::format("the model knows no feature {}", name));
  return *found;
}

// A dump's strings are the user's, and must not add options.
std::string as_option_text(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter < ' ' || letter > '~' || letter == ','; }, ' ');
  return text;
}

}  // namespace

bool has_feature(const Cpuid& cpuid, std::string_view name) {
  // Intel shows SYSCALL only to 64-bit code, so a dump taken by a 32-bit program lacks it.
  if (name == "syscall" && has_feature(cpuid, "lm")) return true;
  const QemuFeature& feature = feature_named(name);
  return (cpuid.get(feature.word.leaf).*feature.word.in & bit(feature.position)) != 0;
}

void add_features(Cpuid& cpuid, const std::string& names_between_spaces) {
  std::istringstream names{names_between_spaces};
  for (std::string name; names >> name;) {
    const QemuFeature& feature = feature_named(name);
    cpuid.at(feature.word.leaf).*feature.word.in |= 1U << feature.position;
  }
}

std::string qemu_cpu_option(const Cpuid& cpuid) {
  const Signature signature = cpuid.signature();
  std::string option = fmt::format("base,vendor={},family={},model={},stepping={},level={},xlevel={:#x}",
                                   as_option_text(signature.vendor), signature.family, signature.model,
                                   signature.stepping, cpuid.get(0).eax, cpuid.get(kExtendedLeaves).eax);
  if (!cpuid.brand().empty()) option += ",model-id=" + as_option_text(cpuid.brand());
  for (const QemuFeature& feature : kFeatures) {
    if (has_feature(cpuid, feature.name)) option += fmt::format(",{}=on", feature.name);
  }
  // TCG takes CR4.OSXSAVE for a reserved bit unless some feature of leaf 0xD is on too.
  if (has_feature(cpuid, "xsave")) option += ",xsaveopt=on";
  return option;
}

std::optional<CpuidLeaf> bits_not_from_tcg(uint32_t leaf, uint32_t subleaf) {
  constexpr uint32_t kHypervisor = bit(31);
  switch (leaf) {
    case 1: return CpuidLeaf{.eax = ~0U, .ecx = kPerfCapabilities | kHypervisor};
    case 7:
      if (subleaf != 0) return CpuidLeaf{.eax = kPerfmonLeaf};
      return CpuidLeaf{.eax = ~0U, .edx = kRtmAlwaysAbort | kTsxForceAbort | kHybrid};
    case 0x8000'0001: return CpuidLeaf{.eax = ~0U, .ecx = kSixCounters};
    case 0xB:
    case 0xD:
    case 0x1F:
    case 0x8000'0008:
    case kSvmLeaf:
    case 0x8000'001E: return CpuidLeaf{};
    default: return std::nullopt;
  }
}

}  // namespace barecount::model
