// Intel's architectural performance monitoring, versions 1 to 6, which Zhaoxin shares.
// Linux's events/intel/core.c and events/zhaoxin/core.c.
#pragma once

#include "kernel/core/pmu/driver.h"

namespace barecount {

// CPUID leaf 0xA. Intel SDM vol. 2A, "Architectural Performance Monitoring Leaf".
struct PerfmonLeaf {
  CpuidLeaf leaf;
  unsigned version = field(leaf.eax, 7, 0), counters = field(leaf.eax, 15, 8),
           width = field(leaf.eax, 23, 16);
  uint64_t missing_events =
      leaf.ebx | ~low_bits(field(leaf.eax, 31, 24));  // A bit for each architectural one.
  uint32_t more_fixed = version >= 5 ? leaf.ecx : 0;  // A bit for each.
  unsigned fixed_counters = field(leaf.edx, 4, 0), fixed_width = field(leaf.edx, 12, 5);
  bool has_any_thread = version >= 3 && !has_bit(leaf.edx, 15);
};
static_assert(PerfmonLeaf{{0x0730'0404}}.width == 48 &&
              PerfmonLeaf{{.edx = 0x603}}.fixed_width == 48);  // Skylake's

class IntelPmu final : public Driver {
 public:
  IntelPmu(CpuIo& io, const CpuIdentity& cpu, const PerfmonLeaf& leaf);

 private:
  Result<CounterEvent> fit(const RawCode& raw, const CodeFacts& listed) const override;
  MsrBits interrupt_bit(unsigned counter) const override;
  Result<CounterMask> stop_all() override;
  Status prepare() override;
  void lay_out(std::span<const Assignment> pass, PassRegisters& registers) const override;

  void find_counters();
  bool read_extended_leaf();
  Status reset_nehalem();
  CounterMask fixed_counter_for(uint64_t code) const;
  Result<uint64_t> general_code_for(uint64_t code) const;
  bool is_missing(uint64_t code) const;
  CounterMask general_counters_for(uint64_t code, const CodeFacts& listed) const;
  Result<SecondRegister> second_register_for(uint64_t code, const RawCode& raw,
                                             const CodeFacts& listed) const;

  PerfmonLeaf perfmon_;
  uint64_t valid_bits_ = select_bits::kCommon;
};

}  // namespace barecount
