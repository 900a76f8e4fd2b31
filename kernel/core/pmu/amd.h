// AMD's core counters, from the K7 on, which Hygon shares. Linux's events/amd/core.c.
#pragma once

#include "kernel/core/pmu/driver.h"

namespace barecount {

class AmdPmu final : public Driver {
 public:
  AmdPmu(CpuIo& io, const CpuIdentity& cpu);

  Footprint footprint(const CounterEvent& event, unsigned counter) const override;
  CounterMask watch_smis(CounterMask usable) override;

 private:
  Result<CounterEvent> fit(const RawCode& raw) const override;
  uint32_t counter_msr(unsigned counter) const override;
  InterruptBit interrupt_bit(unsigned counter) const override;
  Result<CounterMask> stop_all() override;
  void lay_out(std::span<const Assignment> pass, PassRegisters& registers) const override;

  uint32_t select_msr(unsigned counter) const;
  bool needs_merge(uint64_t code) const;
  void disable_lock_speculation();
  void make_lfence_wait();
  Status start_smi_counter(unsigned counter, uint64_t code);

  bool extended_ = false;
  unsigned count_ = 4;
  std::optional<unsigned> smi_counter_;
  uint64_t smi_select_ = 0;
};

}  // namespace barecount
