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
  Result<CounterEvent> fit(const RawCode& raw, const CodeFacts& listed) const override;
  void lay_out(std::span<const Assignment> pass, PassRegisters& registers) const override;

  bool needs_merge(uint64_t code) const;
  Status start_smi_counter(unsigned counter, uint64_t code);

  std::optional<unsigned> smi_counter_;
  uint64_t smi_select_ = 0;
};

}  // namespace barecount
