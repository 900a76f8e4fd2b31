// Physical memory for the portable kernel code, in a buffer.
#pragma once

#include <vector>

#include "kernel/machine/memory/page_tables.h"

namespace barecount {

// It begins at physical address 1 MiB, and is not zeroed, as real memory is not.
class FakeMemory {
 public:
  static constexpr uint64_t kBase = 1 << 20;

  explicit FakeMemory(size_t bytes) : words_(bytes / 8, 0xA5A5'A5A5'A5A5'A5A5), range_{kBase, kBase + bytes} {
    kernel_root_ = frames_.take_zeroed_page().value();
  }

  Frames& frames() { return frames_; }
  Paging four_levels() const { return {4, true, true, kernel_root_, uint64_t{1} << 47}; }
  Paging pae() const { return {3, true, false, kernel_root_, 0xC000'0000}; }

  // Walks the tables as the SDM describes, without the kernel's help. 0 where no entry is present.
  uint64_t leaf_entry(uint64_t root, uint64_t address, unsigned levels = 4) {
    uint64_t entry = root | 1;
    for (unsigned level = levels; level > 0 && (entry & 1) && !(entry & 0x80); --level) {
      entry = frames_.at<uint64_t>(entry & 0x000F'FFFF'FFFF'F000)[address >> (12 + 9 * (level - 1)) & 511];
    }
    return entry & 1 ? entry : 0;
  }

 private:
  std::vector<uint64_t> words_;
  Range range_;
  Frames frames_{{&range_, 1}, reinterpret_cast<uintptr_t>(words_.data()) - kBase};
  uint64_t kernel_root_ = 0;
};

}  // namespace barecount
