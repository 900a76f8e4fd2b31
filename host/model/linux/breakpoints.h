// Where and when the model stops Linux. Each stop costs all of TCG's translations, so it makes few.
#pragma once

#include "host/model/model.h"

namespace barecount::model {

// May boot the kernel once first. Throws RunError.
BreakpointHandler linux_breakpoints(const std::filesystem::path& kernel);
// The same, for a Linux whose KVM runs `guest`.
BreakpointHandler kvm_breakpoints(const std::filesystem::path& kernel, const KernelFile& guest);

}  // namespace barecount::model
