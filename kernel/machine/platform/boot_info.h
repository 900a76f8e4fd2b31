// What GRUB tells the kernel. Multiboot2 Specification 2.0, section 3.6.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/ranges.h"

namespace barecount {

struct LoadedFile {
  std::string_view path;
  Range memory;
};

struct Framebuffer {
  struct Channel {
    uint8_t shift = 0, bits = 0;
  };

  uint64_t address = 0;
  uint32_t pitch = 0, width = 0, height = 0;
  uint8_t bits_per_pixel = 0;
  bool is_text = false;
  std::array<Channel, 3> channels{};  // Red, green and blue.

  Range memory() const { return {address, address + uint64_t{pitch} * height}; }
};

// As the BIOS numbers it, and the place of GRUB's partition in its table.
struct BootDrive {
  uint32_t drive, partition;
};

class BootInfo {
 public:
  explicit BootInfo(Bytes bytes) : bytes_(bytes) {}

  std::optional<Framebuffer> framebuffer() const;
  // Whether the menu entry has put that word on the command line.
  bool has_option(std::string_view word) const;
  std::optional<BootDrive> boot_drive() const;
  Bytes acpi_root_pointer() const;
  bool is_uefi() const;
  bool has_boot_services() const;
  std::optional<uint64_t> uefi_system_table() const;
  std::optional<uint64_t> uefi_image() const;

  // Empty while boot services are alive. It counts the kernel and the modules as free.
  void add_free_memory(MemoryMap& map) const;

  template <class Visit>
  void for_each_file(Visit visit) const {
    for (size_t cursor = 0; const auto file = next_file(cursor);) visit(*file);
  }

 private:
  std::optional<Bytes> next_tag(uint32_t type, size_t& cursor) const;
  std::optional<Bytes> find_tag(uint32_t type) const;
  Bytes tag_bytes(uint32_t type) const { return find_tag(type).value_or(Bytes{}); }
  std::optional<LoadedFile> next_file(size_t& cursor) const;

  Bytes bytes_;
};

}  // namespace barecount
