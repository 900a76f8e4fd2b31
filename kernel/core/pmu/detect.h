// Chooses the driver for a core.
#pragma once

#include <optional>

#include "kernel/core/pmu/amd.h"
#include "kernel/core/pmu/intel.h"
#include "kernel/core/pmu/netburst.h"
#include "kernel/core/pmu/p6.h"
#include "kernel/core/pmu/pmu.h"

namespace barecount {

// Holds the driver, since the kernel has no heap.
class PmuSlot {
 public:
  // Leaves every counter stopped. A failure names the cause and the remedy.
  Result<Pmu*> detect(CpuIo& io, const CpuIdentity& cpu, const EventFile& event_file);

 private:
  Result<Driver*> choose(CpuIo& io, const CpuIdentity& cpu);

  std::optional<IntelPmu> intel_;
  std::optional<P6Pmu> p6_;
  std::optional<NetBurstPmu> netburst_;
  std::optional<AmdPmu> amd_;
};

}  // namespace barecount
