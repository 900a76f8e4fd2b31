// The stick that we booted from: it gets the records so far and a note of what comes next before each pass,
// and all the records at the end.
#pragma once

#include "kernel/machine/arch/bios_disk.h"
#include "kernel/machine/arch/firmware.h"
#include "kernel/machine/arch/outputs.h"
#include "kernel/machine/save/hangs.h"
#include "kernel/machine/save/slot_writer.h"

namespace barecount {

// Finds the stick by how we booted, never by a label or a search: every copy of the image shares those.
class BootMedium {
 public:
  // `low_memory` is below 1 MiB.
  Result<StickFile*> open(const BootInfo& info, Uefi* uefi, KernelMap& map, Range low_memory);

 private:
  std::optional<UefiFile> uefi_file_;
  std::optional<BiosDisk> disk_;
  std::optional<FatFile> fat_file_;
};

class Stick final : public ProgressObserver, public Cores {
 public:
  Stick(const BootFiles& files, const Result<StickFile*>& medium, const CpuIdentity& cpu, Firmware& firmware,
        Outputs& outputs, Cores& cores);

  Status before_pass(const ProgressPoint& pass) override;
  void progress(const ProgressPoint& point) override { outputs_.progress(point); }

  // Starting a core can hang a machine too.
  unsigned count() const override { return cores_.count(); }
  Status visit(unsigned number, CoreTask& task) override;

  // Returns the slot's name.
  Result<std::string_view> save_results();

 private:
  Status before(const std::optional<Attempt>& attempt);
  Status save(const std::optional<Attempt>& attempt);

  const BootFiles& files_;
  Firmware& firmware_;
  Outputs& outputs_;
  Cores& cores_;
  uint32_t setup_ = 0;
  std::string_view path_;
  std::optional<SlotWriter> writer_;
  Failure why_no_writer_;
};

}  // namespace barecount
