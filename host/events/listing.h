// What `barecount list events` shows.
#pragma once

#include <string>
#include <vector>

#include "host/events/event_data.h"
#include "host/render/document.h"
#include "kernel/core/cpu/cpu_io.h"

namespace barecount {

struct NamedCpu {
  std::string name;
  CpuIo* io;
};

// With no CPU: the portable names, their aliases and meanings. Otherwise each CPU's codes, side by side.
void list_events(render::Document& document, const std::vector<NamedCpu>& cpus,
                 const EventData& data = EventData::bundled());

// A line for each native event, with its name first: each CPU's own, or with no CPU those of
// every table.
void list_native_events(render::Document& document, const std::vector<NamedCpu>& cpus,
                        const EventData& data = EventData::bundled());

}  // namespace barecount
