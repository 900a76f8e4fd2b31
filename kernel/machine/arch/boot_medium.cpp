#include "kernel/machine/arch/boot_medium.h"

namespace barecount {

Result<StickFile*> BootMedium::open(const BootParameters& boot, [[maybe_unused]] Uefi* uefi, KernelMap& map,
                                    Range low_memory) {
  if (boot.options.quiet) return fail("the quiet entry takes USB away from the firmware");
  if (boot.options.nosave) return fail("this menu entry saves nothing");
  if (boot.options.readonly) return fail("a boot from a CD or from the network has nowhere to write");
  if constexpr (kLongMode) {
    if (uefi) return &uefi_file_.emplace(*uefi, boot.options.staged ? kStagedFolder : "");
  }
  if (boot.is_uefi) return fail("only the boot services of 64-bit UEFI can write, and this boot has none");
  const auto drive = boot.boot_drive;
  if (!drive || drive->drive > UINT8_MAX) return fail("the BIOS did not say which drive it booted from");
  const auto place = BiosDisk::place_in(low_memory);
  if (!place) return fail("the BIOS left too little memory below 1 MiB");
  return &fat_file_.emplace(disk_.emplace(static_cast<uint8_t>(drive->drive), *place, map), drive->partition);
}

}  // namespace barecount
