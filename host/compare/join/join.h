// Counts side by side: a row for each program and event, and a column for each source.
#pragma once

#include "host/compare/join/options.h"
#include "host/compare/join/results.h"

namespace barecount::compare {

struct SourceColumn {
  const LoadedMachine* machine;
  CoreType core_type = CoreType::Uniform;  // Where unlike CPUs meet, each type of core has its own column.
  size_t build = 0;     // Above 0, it has only the programs of which its file holds another build.
  std::string label{};  // "no OS", "rack7: Linux"
  std::vector<size_t> files{};
  // The column that it is compared with, if not the first: for Linux, its own machine with no OS; for a new
  // build, the same source in the reference's file. A reference names itself.
  std::optional<uint16_t> own_baseline{};
};

// One source's counts in one row. There are several where a file holds several runs or cores.
using JoinedCell = std::span<const LoadedCount* const>;

struct JoinedRow {
  std::vector<const LoadedCount*> counts;  // In the order of their columns.
  CoreType core_type = CoreType::Uniform;

  const LoadedCount& first() const { return *counts.front(); }
  bool has_partner() const { return counts.front()->column != counts.back()->column; }
  JoinedCell cell(size_t column) const {
    return {std::ranges::lower_bound(counts, column, {}, &LoadedCount::column),
            std::ranges::upper_bound(counts, column, {}, &LoadedCount::column)};
  }
  std::vector<JoinedCell> cells() const;
};

struct Joined {
  const LoadedResults& results;
  const CompareOptions& options;
  bool baseline_was_chosen;
  std::vector<SourceColumn> columns{};  // The baseline, then the others from the barest.
  std::deque<JoinedRow> rows{};
  std::unordered_map<const Work*, int64_t> largest_counts{};  // As a measure of a program's length.

  // Too many for a column each.
  bool has_many_machines() const;
  // What that column's cell is compared with. Empty for the reference itself, and where the row has none.
  JoinedCell reference_for(const JoinedRow& row, uint16_t column) const;
};

constexpr std::string_view core_word(CoreType type) {
  return name_list("", "P-core", "E-core")[static_cast<size_t>(type)];
}
// Nothing for a CPU that the tables do not know.
std::optional<Uarch> uarch_of(const LoadedMachine& machine, CoreType core_type);
// Whatever way each counts.
bool is_same_machine(const LoadedMachine& one, const LoadedMachine& other);
inline bool has_samples(JoinedCell cell) {
  return !std::ranges::all_of(cell, &Integers::empty, &LoadedCount::samples);
}
// "loop", or "loop -- 10 [marked, E-core, interrupts=500]".
std::string subject_text(const LoadedCount& count, CoreType core_type);
inline std::string subject_text(const JoinedRow& row) { return subject_text(row.first(), row.core_type); }
// "a, b and c"
std::string listed(const std::vector<std::string>& items, std::string_view last_word);
// The cause that this count is a dose of, if it is one.
std::optional<Cause> dose_counted_by(const LoadedCount& count);

// "app 3", for a count of `app -- 3`. perf prints a command's words so, with no quotes.
std::string invocation_of(const LoadedCount& count);
// The same for an import of `taskset 1 ./app 3`. Empty unless the tool printed a command with that program.
std::string invocation_in_command(const LoadedCount& import);

// Gives each count its work, column and event key, and an import its doses.
Joined join(LoadedResults& results, const CompareOptions& options);

// ---- The steps of a join ----

class EventKeys {
 public:
  explicit EventKeys(LoadedResults& results) : results_(results) {}

  // `machine` gives codes their meaning. Where a CPU has two codes for one portable name, the first that is
  // asked about gets the name as its key, so ask about the baseline's first.
  std::string_view key_of(const LoadedMachine& machine, CoreType core_type, const EventFields& event);

 private:
  using Cpu = std::tuple<std::string_view, std::optional<uint32_t>, std::optional<uint32_t>,
                         CoreType>;  // Vendor, family, model.
  using Code = std::optional<uint64_t>;

  std::string term_key(const LoadedMachine& machine, CoreType core_type, std::string_view text,
                       std::optional<Portable> meaning, Code code);

  LoadedResults& results_;
  std::map<std::tuple<const LoadedMachine*, CoreType, std::string_view, std::optional<Portable>, Code, Code>,
           std::string_view>
      known_;
  std::map<std::pair<Cpu, uint64_t>, std::string> by_code_;
  std::set<std::pair<Cpu, std::string>> with_code_;
  std::map<std::pair<Cpu, std::string>, std::string> by_spelling_;
};

// Also turns a refusal of a whole program into one for each region that another run counted.
void identify_programs(LoadedResults& results, bool by_name);
// Each gets its machine's label or CPU where those differ, its source where those do, and else its file.
void label_columns(Joined& joined);
void find_own_baselines(Joined& joined);

// Needs the event keys. Gives each of another tool's counts its doses, its time and its rings.
void complete_imports(LoadedResults& results);

// With --expected, the user's arithmetic stands in for a count with no OS, and any run of a study gives the
// effects. Before the join: keeps only the counts to explain, and returns the run of the baseline.
const LoadedRun& prepare_expectation(LoadedResults& results);
// After it: keeps only the rows with an expectation, which becomes their count in column 0.
void add_expectations(Joined& joined, const LoadedRun& run, EventKeys& keys, LoadedResults& results);

}  // namespace barecount::compare
