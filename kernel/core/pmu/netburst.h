// The Pentium 4. An ESCR selects an event, and a counter's CCCR selects the ESCR. Linux's events/intel/p4.c.
#pragma once

#include "kernel/core/events/netburst_code.h"
#include "kernel/core/pmu/driver.h"

namespace barecount {

class NetBurstPmu final : public Driver {
 public:
  NetBurstPmu(CpuIo& io, const CpuIdentity& cpu);

  Footprint footprint(const CounterEvent& event, unsigned counter) const override;

 private:
  Result<CounterEvent> fit(const RawCode& raw, const CodeFacts& listed) const override;
  MsrBits interrupt_bit(unsigned counter) const override;
  Result<CounterMask> stop_all() override;
  void lay_out(std::span<const Assignment> pass, PassRegisters& registers) const override;

  void select_escr(PassRegisters& registers, uint64_t code, unsigned counter, Rings rings) const;

  netburst::ThreadBits thread_;
};

}  // namespace barecount
