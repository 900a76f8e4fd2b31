// Silences the interrupts that the firmware left running, and gives them back for as long as it is called.
#pragma once

#include "kernel/machine/arch/cores.h"
#include "kernel/machine/arch/uefi.h"
#include "kernel/machine/platform/pic.h"

namespace barecount {

class Firmware {
 public:
  // On the boot core. `uefi` is null unless its boot services are alive.
  Firmware(Board& board, LocalApic& apic, bool is_bios, Uefi* uefi);

  Uefi* uefi() const { return uefi_; }

  // From any core: the firmware knows only the boot core, so that one does the work.
  template <class Work>
  void run(Work work) {
    struct FirmwareCall final : BootCoreTask {
      FirmwareCall(Firmware& its_firmware, Work& its_work) : firmware(its_firmware), work(its_work) {}
      void run() override {
        const LocalApic::Sources silent = firmware.apic_.sources();
        firmware.give_interrupts_back();
        work();
        firmware.take_pic();
        firmware.apic_.restore(silent);
        firmware.drain();
      }

      Firmware& firmware;
      Work& work;
    } call{*this, work};
    run_on_boot_core(call);
  }

 private:
  void take_pic();
  void give_interrupts_back();
  void drain();

  Board& board_;
  LocalApic& apic_;
  bool is_bios_;
  Uefi* uefi_;
  PicMasks masks_as_found_;
  LocalApic::Sources sources_as_found_;
};

}  // namespace barecount
