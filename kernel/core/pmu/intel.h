// Intel's architectural performance monitoring, versions 1 to 6, which Zhaoxin shares.
// Linux's events/intel/core.c and events/zhaoxin/core.c.
#pragma once

#include "kernel/core/pmu/driver.h"

namespace barecount {

class IntelPmu final : public Driver {
 public:
  // `leaf` is CPUID's 0xA.
  IntelPmu(CpuIo& io, const CpuIdentity& cpu, const CpuidLeaf& leaf);

 private:
  Result<CounterEvent> fit(const RawCode& raw) const override;
  uint32_t counter_msr(unsigned counter) const override;
  InterruptBit interrupt_bit(unsigned counter) const override;
  Result<CounterMask> stop_all() override;
  Status prepare() override;
  void lay_out(std::span<const Assignment> pass, PassRegisters& registers) const override;

  uint32_t select_msr(unsigned counter) const;
  void find_counters(const CpuidLeaf& leaf);
  bool read_extended_leaf();
  Status reset_nehalem();
  CounterMask fixed_counter_for(uint64_t code) const;
  bool is_missing(uint64_t code) const;

  unsigned version_;
  uint64_t missing_events_;  // A bit for each architectural event.
  uint64_t valid_bits_;
  CounterMask present_ = 0;  // With those that we leave alone.
};

}  // namespace barecount
