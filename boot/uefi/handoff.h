// What the UEFI application gives the kernel in place of the Multiboot2 information.
#pragma once

#include <cstdint>

namespace barecount {

struct Handoff {
  // Where Multiboot2 has the size of its information, which is a multiple of eight.
  static constexpr uint64_t kMagic = 0xBA2E'C047;

  uint64_t magic;
  uint64_t system_table, image;
  uint64_t image_base;  // The application's own headers in memory.
};

}  // namespace barecount
