// The text of `barecount list events`.
#pragma once

#include <string>
#include <vector>

#include "host/events/event_data.h"
#include "kernel/core/cpu/cpu_io.h"

namespace barecount {

struct NamedCpu {
  std::string name;
  CpuIo* io;
};

// With no CPU: the portable names, their aliases and meanings. Otherwise each CPU's codes, side by side.
std::string list_events(const std::vector<NamedCpu>& cpus, const EventData& data = EventData::bundled());

// Those, and then a line for each native event, with its name first: each CPU's own, or with no CPU those of
// every table.
std::string list_all_events(const std::vector<NamedCpu>& cpus, const EventData& data = EventData::bundled());

}  // namespace barecount
