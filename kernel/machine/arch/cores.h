// Wakes other cores, one at a time. The boot core sleeps meanwhile, and each core halts when it has finished.
#pragma once

#include "kernel/machine/arch/kernel_map.h"
#include "kernel/machine/platform/acpi.h"
#include "kernel/machine/platform/local_apic.h"
#include "kernel/machine/sampling/plan_runner.h"

namespace barecount {

class BootCoreTask {
 public:
  virtual void run() = 0;

 protected:
  ~BootCoreTask() = default;
};

// From another core, this wakes the boot core for the task, and returns when that sleeps again.
void run_on_boot_core(BootCoreTask& task);

// Such a core has left the loop in which the firmware had parked it.
bool has_taken_a_core_from_firmware();

class MachineCores final : public Cores {
 public:
  // `start_page` is below 1 MiB, since a core wakes in real mode. It is only borrowed.
  MachineCores(const Core& boot_core, LocalApic& boot_apic, KernelMap& map,
               std::optional<uint64_t> start_page);
  void add_others(Bytes madt);

  unsigned count() const override { return static_cast<unsigned>(apic_ids_.size()); }
  bool knows_all() const override { return knows_all_; }
  Status visit(unsigned number, CoreTask& task) override;

 private:
  void install_start_code();
  void send(uint32_t target, LocalApic::Signal signal, uint8_t vector = 0);
  bool wake(uint32_t target);

  const Core& boot_core_;
  LocalApic& apic_;
  KernelMap& map_;
  std::optional<uint64_t> start_page_;
  bool knows_all_ = true;
  ApicIds apic_ids_;
};

}  // namespace barecount
