// Intel SDM vol. 3A, "PAE Paging" and "4-Level Paging and 5-Level Paging".
#include "host/model/page_size.h"

#include <algorithm>
#include <array>

#include "host/model/cpuid.h"

namespace barecount::model {
namespace {

constexpr uint64_t kPresent = bit(0), kLargePage = bit(7), kFrame = low_bits(52) & ~low_bits(12);
constexpr unsigned kBitsInLevel = 9;

uint64_t first_entry(Gdb& gdb, uint64_t table) {
  using Half = std::array<uint64_t, 256>;  // As much as the stub reads at once.
  for (const uint64_t address : {table, table + sizeof(Half)}) {
    const auto half = gdb.read_physical<Half>(address);
    const auto* const used = std::ranges::find_if(half, [](uint64_t entry) { return entry != 0; });
    if (used != half.end()) return *used;
  }
  return 0;
}

}  // namespace

unsigned page_bits(Gdb& gdb) {
  constexpr uint64_t kPae = bit(5), kFiveLevels = bit(12), kLongMode = bit(10);
  const Registers paging = gdb.read_registers();
  if ((paging.cr4 & kPae) == 0) return kSmallestPageBits;
  const unsigned levels = (paging.efer & kLongMode) == 0 ? 3 : (paging.cr4 & kFiveLevels) == 0 ? 4 : 5;
  uint64_t table = paging.cr3 & (levels == 3 ? ~low_bits(5) : kFrame);
  for (unsigned level = levels - 1; level > 0; --level) {
    // A page that waits for its first touch is not present, but has its size already.
    const uint64_t entry = first_entry(gdb, table);
    if ((entry & kLargePage) != 0) return kSmallestPageBits + kBitsInLevel * level;
    if ((entry & kPresent) == 0) break;
    table = entry & kFrame;
  }
  return kSmallestPageBits;
}

}  // namespace barecount::model
