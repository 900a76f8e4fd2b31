// From printed figures to the runs of a tool, each with one total for each event.
#pragma once

#include "host/import/number.h"
#include "host/import/reading.h"
#include "host/system/files.h"

namespace barecount::import {

struct Total {
  std::string event, cgroup, unit;
  size_t repeat = 0;  // Counts up where a block gives the same event again.
  std::optional<Amount> amount{};
  bool supported = false, scaled = false, repeated = false;
  double running = 100;  // The least of its parts.
  size_t parts = 0;      // The intervals, CPUs or threads that were summed.
};

// One run of a tool.
struct Invocation {
  std::string_view tool;
  std::string command, name;
  bool system_wide;
  std::vector<Total> totals;
};

// An InputError if a number is malformed or ambiguous.
std::vector<Invocation> invocations_in(const std::vector<Block>& blocks);

// `benchmark`, or else the name in the output, or else the file's.
void give_names(std::vector<Invocation>& all, const Path& source,
                const std::optional<std::string>& benchmark);

}  // namespace barecount::import
