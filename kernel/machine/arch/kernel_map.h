// The kernel's own addresses: its image, a window on memory, and a smaller window for everything else.
#pragma once

#include <cstdint>

#include "kernel/machine/arch/x86.h"
#include "kernel/machine/memory/frames.h"
#include "kernel/machine/platform/physical.h"

namespace barecount {

inline constexpr auto kMemoryWindow = static_cast<uintptr_t>(kLongMode ? 0xFFFF'8000'0000'0000 : 0xC800'0000);
inline constexpr uint64_t kMemoryWindowBytes = kLongMode ? uint64_t{512} << 30 : uint64_t{896} << 20;
inline constexpr uint64_t kLowMemoryEnd = 0xA'0000;  // Real mode's 640 KiB. Video memory follows.

class KernelMap final : public PhysicalMemory {
 public:
  explicit KernelMap(uintptr_t load_address) : load_address_(load_address) {}

  Range image() const;
  uintptr_t physical_address(const void* in_image) const;

  uint8_t* map(Range range, Caching caching) override;
  // On the calling core, for Caching::Pixels. The MTRRs stay as they are: SMI handlers may rely on them.
  void allow_write_combining(CpuIo& io);
  bool combines_writes() const { return combines_writes_; }
  // The entry code opens the window on the first 4 GiB only.
  [[nodiscard]] bool widen_memory_window(uint64_t end, Frames& frames);

 private:
  uintptr_t load_address_;
  static constexpr unsigned kImageSlots = 2;
  unsigned next_slot_ = kImageSlots;
  bool combines_writes_ = false;
};

}  // namespace barecount
