// From the events that a user names to the text of a plan's `events` line.
#pragma once

#include <string>
#include <vector>

#include "host/system/files.h"

namespace barecount {

// The events and @FILEs between the commas.
std::vector<std::string> split_event_lists(const std::vector<std::string>& options);

// Each option is one -e value, or the value of a plan's `events` line. Reads each @FILE, and writes a native
// name's code for every CPU that has it, so that the kernel needs nothing else. Its own result comes back
// unchanged. Throws InputError, with suggestions for a misspelt name.
std::string expand_events(const std::vector<std::string>& options, std::vector<Path>* files_read = nullptr);

}  // namespace barecount
