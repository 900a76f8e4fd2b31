// mapfile.csv, in which Linux's pmu-events and Intel's perfmon say which events each CPU has.
#pragma once

#include <string>
#include <vector>

#include "host/system/files.h"
#include "kernel/core/events/event_file.h"

namespace barecount {

struct CpuMapRow {
  std::vector<event_file::StoredCpu> cpus;  // With no table yet.
  std::string source;                       // Linux's folder or perfmon's file, from the map's folder.
};

// The rows for core events, in their order. Throws InputError, naming the file and the line.
std::vector<CpuMapRow> read_cpu_map(const Path& file);

}  // namespace barecount
