// The boot drive, through int 13h. BIOS Enhanced Disk Drive Services.
#pragma once

#include "kernel/machine/arch/kernel_map.h"
#include "kernel/machine/save/fat_file.h"

namespace barecount {

class BiosDisk final : public Disk {
 public:
  // One real-mode segment of `low_memory`, past its first page, where other cores start.
  static std::optional<uint32_t> place_in(Range low_memory);

  BiosDisk(uint8_t drive, uint32_t place, KernelMap& map);

  Status read(uint64_t sector, std::span<char> bytes) override;
  Status write(uint64_t sector, std::span<const char> bytes) override;

 private:
  struct BiosRegisters {
    uint16_t ax = 0, bx = 0, cx = 0, dx = 0, si = 0, flags = 0;
  };

  BiosRegisters call(BiosRegisters registers);
  Status transfer(uint16_t function, uint64_t sector, size_t bytes);

  uint8_t drive_;
  uint32_t place_;
  uint8_t* segment_;
  bool has_extensions_ = false;
};

}  // namespace barecount
