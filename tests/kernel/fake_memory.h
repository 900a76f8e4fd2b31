// Physical memory for the portable kernel code, in a buffer.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

#include "kernel/machine/memory/page_tables.h"

namespace barecount {

// Whole MiB from physical address 1 MiB on. It is not zeroed, as real memory is not.
class FakeMemory {
 public:
  static constexpr uint64_t kBase = 1 << 20;

  explicit FakeMemory(size_t bytes) : range_{kBase, kBase + bytes} {
    // Private copies of one dirty MiB, so that gigabytes cost only what is written.
    const std::string dirty(kBase, '\xA5');
    const int file = memfd_create("dirty", MFD_CLOEXEC);
    bool ok = write(file, dirty.data(), kBase) == kBase;
    for (size_t at = 0; at < bytes; at += kBase)
      ok = ok && mmap(bytes_ + at, kBase, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                      file, 0) != MAP_FAILED;
    close(file);
    if (!ok) throw std::runtime_error{"cannot map the fake memory"};
    kernel_root_ = frames_.take_zeroed_page().value();
  }

  FakeMemory(const FakeMemory&) = delete;
  ~FakeMemory() { munmap(bytes_, range_.size()); }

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
  Range range_;
  char* bytes_ =
      static_cast<char*>(mmap(nullptr, range_.size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  Frames frames_{{&range_, 1}, reinterpret_cast<uintptr_t>(bytes_) - kBase};
  uint64_t kernel_root_ = 0;
};

}  // namespace barecount
