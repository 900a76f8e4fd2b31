// The memory that the loader and the firmware have left free.
#pragma once

#include "kernel/core/cpu/identity.h"
#include "kernel/machine/arch/loader.h"

namespace barecount {

class BootMemory {
 public:
  // `uefi` is null unless its boot services are alive. Then all memory comes from there.
  BootMemory(Loader& loader, Uefi* uefi, KernelMap& map);

  // Once. All that is free and write-back above 1 MiB.
  Frames take_frames(CpuIo& io, const CpuIdentity& cpu);
  // The largest free stretch below 640 KiB, for calls to the BIOS.
  Range low_memory() const { return low_memory_; }
  // Where other cores can start, in real mode. It may be in use, so its bytes must be put back.
  std::optional<uint64_t> start_page() const { return start_page_; }

 private:
  KernelMap& map_;
  MemoryMap free_;
  Range low_memory_;
  std::optional<uint64_t> start_page_;
};

}  // namespace barecount
