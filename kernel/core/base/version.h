// The release. The records, the package and the man page take theirs from here.
#pragma once

namespace barecount {

inline constexpr const char* kVersion = "0.1.0";

}  // namespace barecount
