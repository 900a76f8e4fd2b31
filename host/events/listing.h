// The text of `barecount list events`.
#pragma once

#include <string>
#include <vector>

#include "kernel/core/cpu/cpu_io.h"

namespace barecount {

struct NamedCpu {
  std::string name;
  CpuIo* io;
};

// With no CPU: the portable names, their aliases and meanings. Otherwise each CPU's codes, side by side.
std::string list_events(const std::vector<NamedCpu>& cpus);

}  // namespace barecount
