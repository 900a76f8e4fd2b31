// One existing file on the stick that we booted from. Nothing here can create, grow, rename or delete one.
#pragma once

#include <span>

#include "kernel/core/base/result.h"

namespace barecount {

// The most that one read or write may move. Offsets and sizes are whole sectors.
inline constexpr size_t kMostTransferBytes = 16384;

class StickFile {
 public:
  // Returns the file's size. After a failure, calling it again starts afresh.
  virtual Result<uint64_t> open(std::string_view path) = 0;
  // As it is now.
  virtual Result<uint64_t> size() = 0;
  virtual Status read(uint64_t offset, std::span<char> bytes) = 0;
  virtual Status write(uint64_t offset, std::span<const char> bytes) = 0;
  // Returns once all writes have gone to the device, in any order. The device may keep them in a cache.
  virtual Status flush() { return Done{}; }
  // Gives the firmware the time to notice that the device has been unplugged.
  virtual void wait_for_hotplug() {}

 protected:
  ~StickFile() = default;
};

}  // namespace barecount
