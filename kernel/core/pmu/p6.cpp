#include "kernel/core/pmu/p6.h"

#include "kernel/core/events/select.h"
#include "kernel/core/pmu/constraints.h"

namespace barecount {
namespace {

using namespace select_bits;

constexpr uint32_t kPerfCtr0 = 0xC1, kEvtSel0 = 0x186, kEvtSel1 = 0x187;
constexpr uint64_t kNothing = 0x2E;  // L2 requests in no cache state.

}  // namespace

P6Pmu::P6Pmu(CpuIo& io, const CpuIdentity& cpu) : Driver(io, cpu) {
  print(description_.driver, "Intel P6");
  description_.counters = 0b11;
}

Result<CounterEvent> P6Pmu::fit(const RawCode& raw) const {
  const uint64_t code = TRY(select_code(raw, kCommon));
  return on_counters(code, intel_constraint(cpu_.uarch, code));
}

uint32_t P6Pmu::counter_msr(unsigned counter) const { return kPerfCtr0 + counter; }

Driver::InterruptBit P6Pmu::interrupt_bit(unsigned counter) const { return {kEvtSel0 + counter, kInterrupt}; }

Result<CounterMask> P6Pmu::stop_all() {
  const bool enabled = TRY(clear_control(kEvtSel0, kEnable));
  const bool second_in_use = TRY(clear_control(kEvtSel1, kUser | kKernel));
  if (!enabled) return CounterMask{0};
  return second_in_use ? bit(0) | bit(1) : bit(0);
}

// Only select 0 has an enable bit, and it runs both counters.
void P6Pmu::lay_out(std::span<const Assignment> pass, PassRegisters& registers) const {
  uint64_t selects[] = {kNothing, kNothing};
  for (const auto& [counter, event] : pass) {
    selects[counter] = value_for(event);
    registers.zeroed.push_back(counter_msr(counter));
  }
  registers.hold(kEvtSel1, selects[1]);
  registers.toggle(kEvtSel0, selects[0], kEnable);
}

}  // namespace barecount
