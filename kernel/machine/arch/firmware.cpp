#include "kernel/machine/arch/firmware.h"

namespace barecount {
namespace {

// The vectors stay as they are, since the BIOS needs them.
constexpr uint16_t kFirstPicMask = 0x21, kSecondPicMask = 0xA1;

}  // namespace

Firmware::Firmware(LocalApic& apic, Uefi* uefi) : apic_(apic), uefi_(uefi), as_found_(interrupts()) {
  write_port(kFirstPicMask, 0xFF);
  write_port(kSecondPicMask, 0xFF);
  apic_.silence();
  drain();
}

Firmware::Interrupts Firmware::interrupts() {
  return {read_port(kFirstPicMask), read_port(kSecondPicMask), apic_.sources()};
}

void Firmware::set(const Interrupts& interrupts) {
  write_port(kFirstPicMask, interrupts.first_pic);
  write_port(kSecondPicMask, interrupts.second_pic);
  apic_.restore(interrupts.apic);
}

// Masking does not take back a tick that the APIC has already accepted. The firmware's handler gets it here,
// or a program that runs with interrupts on would.
void Firmware::drain() {
  if constexpr (kLongMode) {
    if (uefi_) uefi_->take_pending_interrupts();
  }
}

}  // namespace barecount
