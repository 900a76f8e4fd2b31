// What the measuring code is given: what all cores share, and one core.
#pragma once

#include "kernel/core/engine/known_programs.h"
#include "kernel/core/engine/pass_guard.h"
#include "kernel/core/plan/modules.h"
#include "kernel/machine/report/report.h"
#include "kernel/machine/sampling/ring3.h"

namespace barecount {

struct Workshop {
  const Modules& modules;
  const KnownPrograms& known;
  const Frames& frames;
  Reporter& report;
  PassGuard& guard;
  std::optional<uint64_t> ticks_per_second;  // Of the time-stamp counter.
};

struct Core {
  unsigned number;
  uint32_t apic_id;
  const CpuIdentity& cpu;
  CpuIo& io;
  Ring3& ring3;
};

}  // namespace barecount
