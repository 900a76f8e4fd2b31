// The CPUID leaves of one core.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "kernel/core/cpu/bits.h"
#include "kernel/core/cpu/cpu_io.h"

namespace barecount::model {

inline constexpr uint32_t kExtendedLeaves = 0x8000'0000;

// Bits that concern the PMU. Linux, arch/x86/include/asm/cpufeatures.h.
inline constexpr uint32_t kPerfCapabilities = bit(15);                                             // 1, ECX
inline constexpr uint32_t kRtmAlwaysAbort = bit(11), kTsxForceAbort = bit(13), kHybrid = bit(15);  // 7.0, EDX
inline constexpr uint32_t kPerfmonLeaf = bit(8);                                                   // 7.1, EAX
inline constexpr uint32_t kSixCounters = bit(23);                          // 0x80000001, ECX
inline constexpr uint32_t kSvm = bit(2);                                   // 0x80000001, ECX
inline constexpr uint32_t kSvmLeaf = 0x8000'000A, kNestedPaging = bit(0);  // Its EDX
inline constexpr uint32_t kPrefetchControl = bit(13);                      // 0x80000021, EAX

struct Signature {
  std::string vendor;
  unsigned family = 0, model = 0, stepping = 0;
  bool efficient = false;  // An E-core of a hybrid CPU.

  bool is_intel() const { return vendor == "GenuineIntel"; }
  bool is_amd() const { return vendor == "AuthenticAMD" || vendor == "HygonGenuine"; }
  bool is_zhaoxin() const { return vendor == "CentaurHauls" || vendor == "  Shanghai  "; }
};

class Cpuid {
 public:
  // A leaf that is above the highest, or was never set, reads as zeros.
  CpuidLeaf get(uint32_t leaf, uint32_t subleaf = 0) const;
  CpuidLeaf& at(uint32_t leaf, uint32_t subleaf = 0) { return leaves_[{leaf, subleaf}]; }

  bool has_leaf(uint32_t leaf) const;
  bool was_set(uint32_t leaf, uint32_t subleaf = 0) const { return leaves_.contains({leaf, subleaf}); }

  Signature signature() const;
  void set_signature(const Signature& signature);
  std::string brand() const;
  void set_brand(std::string brand);

 private:
  std::map<std::pair<uint32_t, uint32_t>, CpuidLeaf> leaves_;
};

// Up to 16 letters, in the order EAX, EBX, ECX, EDX.
CpuidLeaf spell(std::string_view text);

// Whether IA32_MISC_ENABLE can hide the leaves above 2.
bool can_cap_cpuid(const Cpuid& cpuid);

}  // namespace barecount::model
