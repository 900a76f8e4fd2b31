// A JSON file of events: Intel's own, or one of Linux's pmu-events.
#pragma once

#include <map>
#include <string>

#include "host/events/table_writer.h"
#include "host/system/files.h"

namespace barecount {

// By Linux's name for the PMU: cpu, cpu_core, cpu_atom or cpu_lowpower.
using EventsByUnit = std::map<std::string, NamedEvents>;

// Adds the file's core events, and passes over its metrics and uncore events. Throws InputError, naming the
// file and the event.
void read_vendor_json(const Path& file, Maker maker, EventsByUnit& units);

WorkKind work_described_by(std::string_view name, std::string_view description);

}  // namespace barecount
