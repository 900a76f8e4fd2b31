// From the events that a user names to the text of a plan's `events` line.
#pragma once

#include <string>
#include <vector>

#include "host/events/event_data.h"
#include "host/system/files.h"

namespace barecount {

// The events and @FILEs between the commas, with the members of perf's groups in their place.
std::vector<std::string> split_event_lists(const std::vector<std::string>& options);

// Each option is one -e value, or the value of a plan's `events` line. Reads each @FILE, and adds libpfm4's
// codes to a native name, for the CPUs whose tables lack that spelling. Patterns and ranges stay for the
// kernel. Its own result comes back unchanged. Throws InputError, with suggestions for a misspelt name.
std::string expand_events(const std::vector<std::string>& options, std::vector<Path>* files_read = nullptr,
                          const EventData& data = EventData::bundled());

// The code of a vendor's, likwid's or libpfm4's name on that CPU. Nothing where a code alone does not tell
// the event, as with a fixed counter or a second register.
std::optional<uint64_t> code_for_name(const KnownCpu& cpu, bool is_efficient, std::string_view name);

}  // namespace barecount
