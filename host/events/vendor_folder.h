// A folder of the vendors' event lists: Linux's pmu-events/arch/x86, or Intel's perfmon.
#pragma once

#include <string>

#include "host/system/files.h"

namespace barecount {

// Linux's map gives its newest Zen table to every model of a family that it does not know.
enum class UnknownZens : uint8_t { GetNoTable, FollowTheMap };

// One part of an event file. `folder` may also be the top of a Linux tree. The map may name files that are
// not there, so that one CPU's are enough. Throws InputError, naming the file and the cause.
std::string compile_vendor_folder(const Path& folder, UnknownZens unknown_zens);

}  // namespace barecount
