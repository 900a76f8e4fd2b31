// The instruction sets that a bundled benchmark can ask for with NEEDS.
#pragma once

#include <string_view>

#include "kernel/core/cpu/identity.h"

namespace barecount {

// False for a name that is not known.
bool has_feature(CpuIo& io, const CpuIdentity& cpu, std::string_view name);

}  // namespace barecount
