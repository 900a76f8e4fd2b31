// UEFI's boot services, on x86-64. UEFI Specification 2.10, chapters 7, 12 and 13.
#pragma once

#include <cstdint>

#include "kernel/machine/arch/kernel_map.h"
#include "kernel/machine/platform/boot_info.h"
#include "kernel/machine/save/stick_file.h"

namespace barecount {

class Uefi {
 public:
  struct Guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
  };
  using Arguments = std::array<uint64_t, 10>;
  static constexpr uint64_t kSuccess = 0;

  Uefi(uint64_t system_table, KernelMap& map) : system_table_(system_table), map_(map) {}

  // Nothing uses memory that the firmware has not granted, and the firmware keeps enough to go on working.
  Status claim_memory(MemoryMap& claimed);
  void stop_watchdog();
  void take_pending_interrupts();

  // The layout of the picture that copy_to_screen takes, at address 0.
  std::optional<Framebuffer> find_screen();
  void copy_to_screen(const Framebuffer& picture);

  // 0 if the handle lacks that protocol.
  uint64_t protocol_of(uint64_t handle, const Guid& protocol);
  // Calls the function at `offset` in a table or a protocol.
  uint64_t call(uint64_t table, uint64_t offset, const Arguments& arguments);
  uint64_t read_pointer(uint64_t address);
  // The firmware sees only physical addresses, so what it reads and writes lies in the kernel's image.
  uint64_t address_of(const void* in_image) const { return map_.physical_address(in_image); }

 private:
  enum class Service : uint64_t {
    AllocatePages = 0x28,
    GetMemoryMap = 0x38,
    HandleProtocol = 0x98,
    Stall = 0xF8,
    SetWatchdogTimer = 0x100,
    LocateProtocol = 0x140,
  };

  uint64_t call(Service service, const Arguments& arguments);
  bool allocate(Range range);

  uint64_t system_table_;
  KernelMap& map_;
  uint64_t graphics_ = 0;
};

// A file on the volume that GRUB was loaded from, through the file protocol.
class UefiFile final : public StickFile {
 public:
  UefiFile(Uefi& uefi, uint64_t image) : uefi_(uefi), image_(image) {}

  Result<uint64_t> open(std::string_view path) override;
  Status read(uint64_t offset, std::span<char> bytes) override;
  Status write(uint64_t offset, std::span<const char> bytes) override;

 private:
  Status transfer(uint64_t function, uint64_t offset, size_t bytes);

  Uefi& uefi_;
  uint64_t image_, file_ = 0, size_ = 0;
};

}  // namespace barecount
