// Reads the output of `cpuid -1 -r`, or AIDA64's dump, which the InstLatx64 collection holds.
#pragma once

#include <filesystem>

#include "host/model/cpuid.h"

namespace barecount::model {

// Takes the first core of a dump that holds several. Throws InputError.
Cpuid read_cpuid_dump(const std::filesystem::path& path);

}  // namespace barecount::model
