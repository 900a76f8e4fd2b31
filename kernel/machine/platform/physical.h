// How portable code reaches what the firmware and the devices keep at physical addresses.
#pragma once

#include <cstdint>

#include "kernel/core/base/ranges.h"

namespace barecount {

enum class Caching : uint8_t { Memory, Device, Pixels };

class PhysicalMemory {
 public:
  // Stays mapped for good. Null if it cannot be mapped.
  virtual uint8_t* map(Range range, Caching caching) = 0;

 protected:
  ~PhysicalMemory() = default;
};

}  // namespace barecount
