#include "kernel/machine/arch/kernel_map.h"

#include "kernel/core/cpu/features.h"
#include "kernel/core/cpu/msr.h"
#include "kernel/machine/memory/page_tables.h"

extern "C" uint8_t kernel_begin[], kernel_end[];
extern "C" uint64_t kernel_directory[], memory_window_table[];

namespace barecount {
namespace {

using namespace page_bit;

constexpr uint64_t kLargePageBytes = bytes_per_entry(2);
constexpr unsigned kSlots = kLongMode ? kEntriesPerTable : 64;
constexpr uint64_t kOpenAtEntry = kLongMode ? uint64_t{4} << 30 : kMemoryWindowBytes;
constexpr uint64_t kLargePage = kPresent | kWritable | kAccessed | kDirty | kLarge;
constexpr uint64_t kUpperPatEntries = 1 << 12;

}  // namespace

Range KernelMap::image() const { return {load_address_, physical_address(kernel_end)}; }

uintptr_t KernelMap::physical_address(const void* in_image) const {
  return reinterpret_cast<uintptr_t>(in_image) - reinterpret_cast<uintptr_t>(kernel_begin) + load_address_;
}

uint8_t* KernelMap::map(Range range, Caching caching) {
  if (range.end < range.begin || (range.end & ~(kAddress | (kPageBytes - 1))) != 0) return nullptr;
  if (caching == Caching::Memory && range.end <= kOpenAtEntry) {
    return reinterpret_cast<uint8_t*>(kMemoryWindow + static_cast<uintptr_t>(range.begin));
  }
  const uint64_t begin = round_down(range.begin, kLargePageBytes);
  const uint64_t slots = (round_up(range.end, kLargePageBytes) - begin) / kLargePageBytes;
  uint64_t first_entry = begin | kLargePage;
  if (caching != Caching::Memory) {
    const bool combines = caching == Caching::Pixels && combines_writes_;
    first_entry |= kWriteThrough | (combines ? kUpperPatEntries : kCacheDisable);
  }

  // Takes the first place at which every slot is unused, or already holds what is wanted.
  for (unsigned first = kImageSlots; first + slots <= kSlots; ++first) {
    unsigned matching = 0;
    while (matching < slots &&
           (first + matching >= next_slot_ ||
            kernel_directory[first + matching] == first_entry + matching * kLargePageBytes)) {
      ++matching;
    }
    if (matching < slots) continue;
    for (unsigned slot = 0; slot < matching; ++slot)
      kernel_directory[first + slot] = first_entry + slot * kLargePageBytes;
    next_slot_ = std::max(next_slot_, first + matching);
    return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(kernel_begin) +
                                      static_cast<uintptr_t>(first * kLargePageBytes + range.begin - begin));
  }
  return nullptr;
}

// Entry 5 starts as a copy of entry 1, so nobody needs it. Intel SDM vol. 3A, "Page Attribute Table".
void KernelMap::allow_write_combining(CpuIo& io) {
  constexpr MsrBits kEntry5{Msr::IA32_PAT, uint64_t{0xFF} << 40};
  constexpr uint64_t kWriteCombining = uint64_t{1} << 40;
  combines_writes_ =
      Features::of_leaf_1(io.cpuid(1, 0)).has(feature::kPat) && set_bits(io, kEntry5, kWriteCombining).ok();
}

bool KernelMap::widen_memory_window(uint64_t end, Frames& frames) {
  if constexpr (kLongMode) {
    for (uint64_t address = kOpenAtEntry; address < end; address += bytes_per_entry(3)) {
      const auto directory = frames.take_zeroed_page();
      if (!directory) return false;
      for (unsigned index = 0; index < kEntriesPerTable && address + index * kLargePageBytes < end; ++index) {
        frames.at<uint64_t>(*directory)[index] = (address + index * kLargePageBytes) | kLargePage;
      }
      memory_window_table[entry_index(address, 3)] = *directory | kPresent | kWritable | kAccessed;
    }
  }
  return true;
}

}  // namespace barecount
