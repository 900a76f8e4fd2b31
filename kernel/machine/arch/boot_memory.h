// What GRUB and the firmware have left in memory, and what is free.
#pragma once

#include "kernel/core/plan/boot_files.h"
#include "kernel/machine/arch/kernel_map.h"
#include "kernel/machine/arch/uefi.h"

namespace barecount {

class BootMemory {
 public:
  BootMemory(uintptr_t info_address, KernelMap& map);

  const BootInfo& info() const { return info_; }
  // A failure means that there is nothing to run.
  Status load(BootFiles& files);

  // Null unless its boot services are alive.
  Uefi* uefi() { return uefi_ ? &*uefi_ : nullptr; }
  // Once. All that is free above 1 MiB.
  Frames take_frames();
  // The largest free stretch below that, for real mode.
  Range low_memory() const { return low_memory_; }

 private:
  void find_free_memory();

  KernelMap& map_;
  Range info_range_;
  BootInfo info_;
  std::optional<Uefi> uefi_;
  MemoryMap free_;
  Range low_memory_;
};

}  // namespace barecount
