#include "kernel/machine/arch/boot_memory.h"

#include "kernel/machine/arch/fault.h"
#include "kernel/machine/platform/mtrr.h"

namespace barecount {

BootMemory::BootMemory(Loader& loader, [[maybe_unused]] Uefi* uefi, KernelMap& map) : map_(map) {
  if constexpr (kLongMode) {
    if (uefi) {
      start_page_ = uefi->allocate_start_page();
      if (!start_page_) start_page_ = uefi->low_page_in_use();
      if (const Status claimed = uefi->claim_memory(free_); !claimed.ok()) stop(claimed.reason());
    }
  }
  loader.find_free_memory(free_);
  for (const Range used : {map_.image(), Range{0, kPageBytes}, Range{kMemoryWindowBytes, UINT64_MAX}})
    free_.remove(used);

  for (const Range& range : free_.ranges()) {
    const Range low{range.begin, std::min(range.end, kLowMemoryEnd)};
    if (!low.empty() && low.size() > low_memory_.size()) low_memory_ = low;
  }
  if (!start_page_) start_page_ = low_memory_.empty() ? loader.low_page_in_use() : low_memory_.begin;
  free_.remove({0, 1 << 20});
}

Frames BootMemory::take_frames(CpuIo& io, const CpuIdentity& cpu) {
  keep_write_back_memory(free_, io, cpu);
  Frames frames{free_.ranges(), kMemoryWindow};
  if (free_.ranges().empty() || !map_.widen_memory_window(free_.ranges().back().end, frames)) {
    stop("the firmware's map shows no free memory");
  }
  return frames;
}

}  // namespace barecount
