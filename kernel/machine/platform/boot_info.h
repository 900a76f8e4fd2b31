// What GRUB tells the kernel. Multiboot2 Specification 2.0, section 3.6.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernel/machine/platform/boot_parameters.h"

namespace barecount {

struct LoadedFile {
  std::string_view path;
  Range memory;
};

class BootInfo {
 public:
  explicit BootInfo(Bytes bytes) : bytes_(bytes) {}

  BootParameters parameters() const;
  // Those of 32-bit UEFI too, which the parameters leave out.
  bool has_boot_services() const;

  // Empty while boot services are alive. It counts the kernel and the modules as free.
  void add_free_memory(MemoryMap& map) const;

  template <class Visit>
  void for_each_file(Visit visit) const {
    for (size_t cursor = 0; const auto file = next_file(cursor);) visit(*file);
  }

 private:
  std::optional<Framebuffer> framebuffer() const;
  std::optional<Bytes> next_tag(uint32_t type, size_t& cursor) const;
  std::optional<Bytes> find_tag(uint32_t type) const;
  Bytes tag_bytes(uint32_t type) const { return find_tag(type).value_or(Bytes{}); }
  std::optional<LoadedFile> next_file(size_t& cursor) const;

  Bytes bytes_;
};

}  // namespace barecount
