// Silences the interrupts that the firmware left running, and gives them back for as long as it is called.
#pragma once

#include "kernel/machine/arch/cores.h"
#include "kernel/machine/arch/uefi.h"

namespace barecount {

class Firmware {
 public:
  // On the boot core. `uefi` is null unless its boot services are alive.
  Firmware(LocalApic& apic, Uefi* uefi);

  Uefi* uefi() const { return uefi_; }

  // From any core: the firmware knows only the boot core, so that one does the work.
  template <class Work>
  void run(Work work) {
    struct FirmwareCall final : BootCoreTask {
      FirmwareCall(Firmware& its_firmware, Work& its_work) : firmware(its_firmware), work(its_work) {}
      void run() override {
        const Interrupts silent = firmware.interrupts();
        firmware.set(firmware.as_found_);
        work();
        firmware.set(silent);
        firmware.drain();
      }

      Firmware& firmware;
      Work& work;
    } call{*this, work};
    run_on_boot_core(call);
  }

 private:
  struct Interrupts {
    uint8_t first_pic, second_pic;
    LocalApic::Sources apic;
  };

  Interrupts interrupts();
  void set(const Interrupts& interrupts);
  void drain();

  LocalApic& apic_;
  Uefi* uefi_;
  Interrupts as_found_;
};

}  // namespace barecount
