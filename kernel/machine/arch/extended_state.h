// The registers that XSAVE manages, turned on and set as Linux does for a new program. A C library reads XCR0
// and OSPKE as it starts, and does other work if they differ.
#pragma once

#include "kernel/core/cpu/identity.h"

namespace barecount {

class ExtendedState {
 public:
  ExtendedState(CpuIo& io, const CpuIdentity& cpu);

  void reset() const;
  // Returns the old PKRU. It binds ring 0 too, wherever that uses a program's own addresses.
  uint32_t exchange_key_rights(uint32_t rights) const;

 private:
  uint32_t components_ = 0;  // XCR0
  bool has_fxsave_, has_keys_ = false;
};

}  // namespace barecount
