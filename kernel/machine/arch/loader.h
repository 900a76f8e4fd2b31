// What started the kernel: GRUB by Multiboot2, or the UEFI application.
#pragma once

#include "kernel/core/plan/boot_files.h"
#include "kernel/machine/arch/kernel_map.h"
#include "kernel/machine/arch/uefi.h"
#include "kernel/machine/platform/boot_info.h"

namespace barecount {

class Loader {
 public:
  const BootParameters& parameters() const { return parameters_; }

  // A failure means that there is nothing to run.
  virtual Status load(BootFiles& files) = 0;
  // Once, after that. It leaves out what has been loaded.
  virtual void find_free_memory(MemoryMap& free) = 0;
  // A page below 640 KiB that holds only a file, and so can be borrowed where none is free.
  virtual std::optional<uint64_t> low_page_in_use() const { return std::nullopt; }

 protected:
  ~Loader() = default;

  BootParameters parameters_;
};

class MultibootLoader final : public Loader {
 public:
  MultibootLoader(uintptr_t info_address, KernelMap& map);

  Status load(BootFiles& files) override;
  void find_free_memory(MemoryMap& free) override;
  std::optional<uint64_t> low_page_in_use() const override;

 private:
  KernelMap& map_;
  Range info_range_;
  BootInfo info_;
};

// It takes the plan and the programs from the archive inside the application, if there is one. Otherwise
// they are files on the volume that the application came from, as are the slots.
class ApplicationLoader final : public Loader {
 public:
  // Whether what the entry code passed is boot/uefi/handoff.h's.
  static bool has_started(uintptr_t info_address, KernelMap& map);
  ApplicationLoader(uintptr_t handoff_address, KernelMap& map);

  Status load(BootFiles& files) override;
  void find_free_memory(MemoryMap& /*free*/) override {}

 private:
  Status load_plan_and_programs(UefiVolume& volume, BootFiles& files) const;

  std::optional<Uefi> uefi_;
  std::optional<Result<std::span<char>>> archive_;
  bool has_secure_boot_ = false;
};

}  // namespace barecount
