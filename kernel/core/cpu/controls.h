// The conditions that are bits in an MSR. Each write is read back, and undone when this object goes.
#pragma once

#include "kernel/core/base/fixed_vector.h"
#include "kernel/core/base/result.h"
#include "kernel/core/cpu/identity.h"
#include "kernel/core/cpu/msr.h"
#include "kernel/core/cpu/prefetchers.h"

namespace barecount {

class Controls {
 public:
  Controls(CpuIo& io, const CpuIdentity& cpu) : io_(io), cpu_(cpu) {}
  Controls(const Controls&) = delete;
  ~Controls();

  Status set_prefetchers(PrefetchSetting setting);
  Status set_lock_speculation(bool on);
  Status set_smi_freeze(bool on);

 private:
  struct Saved {
    Msr msr;
    uint64_t value;
  };

  Status change(MsrBits bits, uint64_t value);

  CpuIo& io_;
  const CpuIdentity& cpu_;
  FixedVector<Saved, 3> saved_;
};

}  // namespace barecount
