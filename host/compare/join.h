// Counts side by side: a row for each program and event, and a column for each source.
#pragma once

#include <unordered_map>

#include "host/compare/effects.h"
#include "host/compare/options.h"
#include "host/compare/results.h"

namespace barecount::compare {

inline constexpr size_t kMaxColumns = 1024;

struct SourceColumn {
  const LoadedMachine* machine;
  CoreType core_type = CoreType::Uniform;  // Where unlike CPUs meet, each type of core has its own column.
  std::string label{};                     // "no OS", "rack7: Linux"
  std::vector<size_t> files{};
  std::optional<uint16_t> own_baseline{};  // For Linux: the column of the same machine with no OS.
};

// One source's counts in one row. There are several where a file holds several runs or cores.
using JoinedCell = std::span<const LoadedCount* const>;

struct JoinedRow {
  std::vector<const LoadedCount*> counts;  // In the order of their columns.
  Name program;                            // Its hash and arguments, or its name where no file gives a hash.
  CoreType core_type = CoreType::Uniform;

  const LoadedCount& first() const { return *counts.front(); }
  bool has_partner() const { return counts.front()->column != counts.back()->column; }
  std::vector<JoinedCell> cells() const;
};

struct Joined {
  const LoadedResults& results;
  const CompareOptions& options;
  bool baseline_was_chosen;
  std::vector<SourceColumn> columns{};  // The baseline, then the others from the barest.
  std::deque<JoinedRow> rows{};
  Effects effects{};
  std::unordered_map<Name, int64_t> largest_counts{};  // By program, as a measure of its length.

  // Too many for a column each.
  bool has_many_machines() const;
};

// From the barest source.
size_t rank_of(const LoadedMachine& machine);
constexpr std::string_view core_word(CoreType type) {
  return name_list("", "P-core", "E-core")[static_cast<size_t>(type)];
}

// Each gets its machine's label or CPU where those differ, its source where those do, and else its file.
void label_columns(Joined& joined);
void find_own_baselines(std::vector<SourceColumn>& columns);

// The cause that this count is a dose of, if it is one.
std::optional<Cause> dose_counted_by(const LoadedCount& count);

// An import names no hash, CPU or dose, and often no ring. These come from the files beside it.
// The counts of one import, with their event keys. Each takes as doses the page faults, interrupts, context
// switches and migrations that were counted in the same run of the tool.
void take_doses_from_siblings(std::span<LoadedCount* const> counts, LoadedResults& results);

// perf counts both rings where no modifier says otherwise. Such a count still joins a user-mode one, with a
// warning, unless the import has a user-mode count of that event too. Then its ring becomes `both`.
void settle_rings(std::span<LoadedCount* const> counts);

// Gives each count its column, its event's key, and for an import its doses.
Joined join(LoadedResults& results, const CompareOptions& options);

}  // namespace barecount::compare
