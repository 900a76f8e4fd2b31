#include "kernel/core/cpu/features.h"

#include "kernel/core/cpu/bits.h"

namespace barecount {
namespace {

// Intel SDM vol. 2A, CPUID.
constexpr struct {
  std::string_view name;
  uint32_t leaf;
  uint32_t CpuidLeaf::*word;
  unsigned bit;
} kFeatures[] = {{"clflush", 1, &CpuidLeaf::edx, 19}, {"sse", 1, &CpuidLeaf::edx, 25},
                 {"sse2", 1, &CpuidLeaf::edx, 26},    {"fma", 1, &CpuidLeaf::ecx, 12},
                 {"avx", 1, &CpuidLeaf::ecx, 28},     {"avx2", 7, &CpuidLeaf::ebx, 5}};

}  // namespace

bool has_feature(CpuIo& io, const CpuIdentity& cpu, std::string_view name) {
  for (const auto& feature : kFeatures) {
    if (feature.name == name)
      return feature.leaf <= cpu.last_leaf && has_bit(io.cpuid(feature.leaf, 0).*feature.word, feature.bit);
  }
  return false;
}

}  // namespace barecount
