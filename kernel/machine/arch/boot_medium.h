// Finds the stick by how we booted, never by a label or a search: every copy of the image shares those.
#pragma once

#include "kernel/machine/arch/bios_disk.h"
#include "kernel/machine/arch/uefi.h"

namespace barecount {

class BootMedium {
 public:
  // `uefi` is null unless its boot services are alive. `low_memory` is below 1 MiB.
  Result<StickFile*> open(const BootParameters& boot, Uefi* uefi, KernelMap& map, Range low_memory);

 private:
  std::optional<UefiFile> uefi_file_;
  std::optional<BiosDisk> disk_;
  std::optional<FatFile> fat_file_;
};

}  // namespace barecount
