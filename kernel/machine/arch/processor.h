// The calling core, set up to run Linux programs in ring 3.
#pragma once

#include "kernel/core/cpu/identity.h"
#include "kernel/machine/arch/apic_timer.h"
#include "kernel/machine/arch/extended_state.h"
#include "kernel/machine/platform/local_apic.h"
#include "kernel/machine/sampling/ring3.h"

namespace barecount {

class Processor final : public Ring3 {
 public:
  // Turns on the vector registers, no-execute pages and SYSCALL, as far as the CPU has them.
  Processor(CpuIo& io, const CpuIdentity& cpu, LocalApic& apic);

  const Paging& paging() const override { return paging_; }
  Width widest() const override;
  uint32_t hardware_capabilities() const override { return features_.words[k1Edx]; }

  void prepare(const Launch& launch) override;
  Trap resume() override;
  void set_result(int64_t result) override;
  void drop_translations(Range addresses) override;
  void leave() override;

  void set_segment_base(bool is_gs, uint64_t base) override;
  void set_thread_slot(unsigned slot, uint32_t base) override;
  void allow_rdpmc() override;
  void answer_rdpmc(uint64_t value) override;

  bool has_timer() override { return timer_.works(); }
  bool set_timer(uint64_t ticks) override { return timer_.fire_after(ticks); }
  void unmask_overflow() override { timer_.unmask_overflow(); }
  void touch(Range addresses, unsigned stride) override;
  void flush_lines(Range addresses) override;
  void flush_caches() override;
  void spin(uint32_t turns) override;

  uint32_t nmis() const override;
  uint32_t stray_interrupts() const override { return stray_interrupts_; }
  uint64_t ticks() const override;

 private:
  void enable_instruction_sets();
  void enable_system_calls();
  void run_until_trap(TrapFrame& frame);
  bool is_our_interrupt(const TrapFrame& frame) const;
  bool is_stray_interrupt(const TrapFrame& frame) const;

  CpuIo& io_;
  ApicTimer timer_;
  Features features_;
  ExtendedState extended_state_;
  Paging paging_;
  bool takes_interrupts_ = false, single_steps_ = false, allows_rdpmc_ = false;
  uint32_t stray_interrupts_ = 0, strays_before_sample_ = 0;
  std::optional<uintptr_t> cr4_before_ring0_;  // Set while the program runs there.
};

}  // namespace barecount
