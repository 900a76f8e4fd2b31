// Pentium Pro to Pentium M. Linux's events/intel/p6.c.
#pragma once

#include "kernel/core/pmu/driver.h"

namespace barecount {

class P6Pmu final : public Driver {
 public:
  P6Pmu(CpuIo& io, const CpuIdentity& cpu);

 private:
  Result<CounterEvent> fit(const RawCode& raw, const CodeFacts& listed) const override;
  Result<CounterMask> stop_all() override;
  void lay_out(std::span<const Assignment> pass, PassRegisters& registers) const override;
};

}  // namespace barecount
