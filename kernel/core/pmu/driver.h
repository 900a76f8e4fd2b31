// What all drivers share. A driver turns a pass into a list of register values, once; starting, stopping
// and checking a sample then replays that list.
#pragma once

#include "kernel/core/cpu/bits.h"
#include "kernel/core/events/resolve.h"
#include "kernel/core/pmu/pmu.h"

namespace barecount {

struct PassRegisters {
  struct Control {
    uint32_t msr = 0;
    uint64_t stopped = 0, running = 0;
    uint64_t idle = 0;  // After the pass.
  };
  FixedVector<Control, 2 * kMaxCountersInPass> controls;  // Written in this order, and stopped in reverse.
  FixedVector<uint32_t, 2 * kMaxCountersInPass> zeroed;
  CounterMask merged = 0;  // Those whose top 16 bits are in the next counter.

  void hold(uint32_t msr, uint64_t value) { controls.push_back({msr, value, value}); }
  void toggle(uint32_t msr, uint64_t value, uint64_t enable) {
    controls.push_back({msr, value, value | enable});
  }
};

// Intel's from version 2, and AMD's PerfMonV2. Each has the layout of a CounterMask.
struct GlobalRegisters {
  uint32_t enable, overflow_status, overflow_clear;
};

class Driver : public Pmu, protected CodeRules {
 public:
  // Stops every counter, and checks that one of them keeps a value. A failure gives the cause alone.
  Status take_over();

  const PmuDescription& description() const final { return description_; }
  Text<16> counter_name(unsigned counter) const final;
  unsigned width(unsigned counter) const final {
    return counter < kFirstFixedCounter ? width_ : fixed_width_;
  }
  Result<ResolvedEvent> resolve(std::string_view item) const final;
  Footprint footprint(const CounterEvent& event, unsigned counter) const override;

  Status program(std::span<const Assignment> pass) final;
  Status interrupt_at(unsigned counter, uint64_t count) final;
  Status start_from_zero() final;
  Status stop() final;
  Result<uint64_t> read(unsigned counter) final;
  std::optional<bool> overflowed(unsigned counter) final;
  Status verify_selects() final;

  CounterMask watch_smis(CounterMask usable) override { return usable; }
  std::string_view smi_source() const final { return smi_source_; }
  uint32_t smi_count() final;

 protected:
  Driver(CpuIo& io, const CpuIdentity& cpu) : io_(io), cpu_(cpu) {}
  ~Driver() = default;

  virtual uint32_t counter_msr(unsigned counter) const = 0;
  struct InterruptBit {
    uint32_t msr;
    uint64_t mask;
  };
  virtual InterruptBit interrupt_bit(unsigned counter) const = 0;
  // Returns the counters that were running.
  virtual Result<CounterMask> stop_all() = 0;
  // Runs between passes, with every counter stopped.
  virtual Status prepare() { return Done{}; }
  virtual void lay_out(std::span<const Assignment> pass, PassRegisters& registers) const = 0;

  Result<uint64_t> read_msr(uint32_t msr);
  Status write_msr(uint32_t msr, uint64_t value);
  // Zeroes a control register, and tells whether any of `enable` was set in it.
  Result<bool> clear_control(uint32_t msr, uint64_t enable);
  // For a select register's layout: the code without control bits, if it sets only `valid` bits.
  Result<uint64_t> select_code(const RawCode& raw, uint64_t valid) const;
  Result<CounterEvent> on_counters(uint64_t code, CounterMask allowed) const;

  template <class... Parts>
  void note(const Parts&... parts) {
    description_.notes.push_back(Reason::of(parts...));
  }

  CpuIo& io_;
  CpuIdentity cpu_;
  PmuDescription description_;
  unsigned width_ = 40, fixed_width_ = 40;
  std::optional<GlobalRegisters> global_;
  std::optional<uint32_t> smi_msr_;
  std::string_view smi_source_;
  // With counters frozen in SMM, the end of any SMI sets the global enable bits. Intel SDM vol. 3B,
  // "Filtering of SMM Handler Overhead".
  bool smis_start_counters_ = false;

 private:
  Status check_alive();
  Status check_pass(std::span<const Assignment> pass) const;
  uint64_t start_value(uint32_t msr) const;

  PassRegisters registers_;
  struct Preload {
    unsigned counter;
    uint64_t count;
  };
  std::optional<Preload> preload_;
  bool running_ = false;
  uint32_t smis_ = 0;
};

}  // namespace barecount
