// A program's page tables, with 64-bit entries: PAE in the i386 kernel, four or five levels in the x86-64
// one. Intel SDM vol. 3A, chapter "Paging".
#pragma once

#include <cstdint>
#include <span>

#include "kernel/core/program/elf.h"
#include "kernel/machine/memory/frames.h"

namespace barecount {

namespace page_bit {
inline constexpr uint64_t kPresent = 1 << 0, kWritable = 1 << 1, kUser = 1 << 2, kWriteThrough = 1 << 3,
                          kCacheDisable = 1 << 4, kAccessed = 1 << 5, kDirty = 1 << 6, kLarge = 1 << 7,
                          kNoExecute = uint64_t{1} << 63, kAddress = 0x000F'FFFF'FFFF'F000;
inline constexpr uint64_t kUntouched = 1 << 9;  // Ours. The CPU ignores this bit.
}  // namespace page_bit

inline constexpr unsigned kEntriesPerTable = 512;

// What one entry maps. Level 1 is the page table.
constexpr uint64_t bytes_per_entry(unsigned level) { return uint64_t{8} << (9 * level); }
constexpr unsigned entry_index(uint64_t address, unsigned level) {
  return static_cast<unsigned>(address >> (3 + 9 * level)) % kEntriesPerTable;
}

struct Paging {
  unsigned levels = 4;
  bool no_execute = false, gigabyte_pages = false;
  uint64_t kernel_root = 0;  // Its entries from `user_end` up are shared with every program.
  uint64_t user_end = 0;
};

struct PagePolicy {
  // A large page is made whole when any part of it is mapped, allows every access, and is never unmapped.
  uint64_t page_bytes = kPageBytes;
  // A deferred page has its memory but is not present, so the program's first touch faults.
  bool defer = false;
};

class PageTables {
 public:
  PageTables(Frames& frames, const Paging& paging, PagePolicy policy);

  // Those that return false do so when memory has run out.
  [[nodiscard]] bool create();
  uint64_t root() const { return root_; }

  // Backs unmapped pages with zeroed memory. Accessed and Dirty start set, since the CPU would set them with
  // a microcode assist, which some events count.
  [[nodiscard]] bool map(Range pages, Access access);
  void unmap(Range pages);
  // Changes the access to those of the pages that are mapped.
  void protect(Range pages, Access access);

  // Makes the deferred page at `address` present. False if there is none.
  bool serve_fault(uint64_t address);
  // Ends or resumes the deferring of all pages that have not faulted yet.
  void defer_untouched(bool defer);

  // The first run of pages in `within` that the program can read without a fault.
  Range first_readable(Range within) const;
  // The rest of the 4 KiB from `address` on, whatever the access. Empty where nothing is mapped.
  std::span<uint8_t> bytes_at(uint64_t address) const;
  Access access_at(uint64_t address) const;

  // The addresses whose translations the TLB must drop, since the last call.
  Range take_stale();

 private:
  struct Walk {
    uint64_t* entry;
    unsigned level;  // Above the pages' own where a table is missing.
  };

  Walk walk(uint64_t address) const;
  uint64_t* make_entry(uint64_t address);
  bool map_large(Range pages);
  uint64_t access_bits(Access access) const;
  uint64_t new_page_bits(Access access) const;
  template <class Visit>
  void change_each_mapped(Range pages, Visit visit);

  Frames& frames_;
  Paging paging_;
  PagePolicy policy_;
  unsigned page_level_ = 1;
  uint64_t root_ = 0;
  Range stale_;
};

}  // namespace barecount
