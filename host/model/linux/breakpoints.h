// Where and when the model stops Linux. A breakpoint costs all of TCG's translations, so it sets few.
#pragma once

#include "host/model/kernel_symbols.h"
#include "host/model/model.h"

namespace barecount::model {

// `guest` is the kernel that its KVM runs, if any. May boot Linux once first. Throws RunError.
BreakpointHandler linux_breakpoints(const std::filesystem::path& kernel,
                                    const std::optional<KernelSymbols>& guest);

}  // namespace barecount::model
