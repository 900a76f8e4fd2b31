#include "kernel/machine/arch/firmware.h"

namespace barecount {
namespace {

// A BIOS needs IRQ 0 to 7 on the vectors of exceptions, where a stray IRQ 0 would pass for a double fault.
constexpr uint8_t kBiosPicVector = 0x08, kKernelPicVector = 0x68;

}  // namespace

Firmware::Firmware(Board& board, LocalApic& apic, bool is_bios, Uefi* uefi)
    : board_(board),
      apic_(apic),
      is_bios_(is_bios),
      uefi_(uefi),
      masks_as_found_(read_pic_masks(board)),
      sources_as_found_(apic.sources()) {
  take_pic();
  apic_.silence();
  drain();
}

void Firmware::take_pic() {
  if (is_bios_) move_first_pic(board_, kKernelPicVector);
  write_pic_masks(board_, {});
}

void Firmware::give_interrupts_back() {
  if (is_bios_) move_first_pic(board_, kBiosPicVector);
  write_pic_masks(board_, masks_as_found_);
  apic_.restore(sources_as_found_);
}

// Masking does not take back a tick that the APIC has already accepted. The firmware's handler gets it here.
void Firmware::drain() {
  if constexpr (kLongMode) {
    if (uefi_) uefi_->take_pending_interrupts();
  }
}

}  // namespace barecount
