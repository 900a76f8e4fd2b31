// Chooses the driver for a core.
#pragma once

#include <optional>

#include "kernel/core/pmu/drivers.h"

namespace barecount {

// Holds the driver, since the kernel has no heap.
class PmuSlot {
 public:
  // Leaves every counter stopped. A failure names the cause and the remedy.
  Result<Pmu*> detect(CpuIo& io, const CpuIdentity& cpu);

 private:
  Result<Pmu*> choose(CpuIo& io, const CpuIdentity& cpu);

  std::optional<IntelPmu> intel_;
  std::optional<P6Pmu> p6_;
  std::optional<NetBurstPmu> netburst_;
  std::optional<AmdPmu> amd_;
};

}  // namespace barecount
