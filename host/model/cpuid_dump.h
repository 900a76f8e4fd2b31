// Reads the output of `cpuid -1 -r`, or AIDA64's dump, which the InstLatx64 collection holds.
#pragma once

#include <filesystem>
#include <vector>

#include "host/model/cpuid.h"

namespace barecount::model {

// The first core of each type. Throws InputError.
std::vector<Cpuid> read_cpuid_dump(const std::filesystem::path& path);

}  // namespace barecount::model
