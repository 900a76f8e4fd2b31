// The words that the terminal and the page share. They hold users' text as it is: escape them for each.
#pragma once

#include <functional>

#include "host/compare/explain.h"

namespace barecount::compare {

inline constexpr ByCause<std::string_view> kCauseWords{
    {"entry", "system-call returns", "interrupts", "page faults"}};

// "a, b and c"
std::string listed(const std::vector<std::string>& items, std::string_view last_word);

// "loop", or "loop -- 10 [marked, efficient, interrupts=500]".
std::string subject_of(const LoadedCount& count, CoreType core_type);
inline std::string subject_of(const JoinedRow& row) { return subject_of(row.first(), row.core_type); }
// The CPU and the files.
std::string describe(const SourceColumn& column, const LoadedResults& results);

struct CellText {
  std::string value, detail;  // "1,000,514" and "n=5, -2 to +17"; or a status alone.
};
CellText describe(JoinedCell cell);
// "-2 to +17"
std::string spread_text(int64_t median, int64_t least, int64_t most);
std::string expected_in(const JoinedRow& row);

// "514 too many: 513 from interrupts, 1 from a page fault, 0 unexplained"
std::string describe(const Difference& difference, const Split& split);
// " (consistent with 512 interrupts and entry)". Empty if nothing is.
std::string describe_guess(const Difference& difference);
// "Linux against no OS (the median of 5 samples, each with 0 unexplained)"
std::string describe_sides(const Difference& difference, const Joined& joined);
// The few samples that leave most, of those that leave another remainder than the median does.
std::vector<std::string> describe_outliers(const Difference& difference);

// Of the rows that only one source has. Calls `use` with a sentence for each program and source, which names
// the events and, where it can, the cause.
void describe_unpartnered(const Joined& joined, const std::function<void(const std::string&)>& use);

struct ComparisonTotals {
  int64_t equal = 0, explained = 0, unexplained = 0;
  std::set<std::pair<uint16_t, uint16_t>> columns;  // Those that met, the baseline first.

  void add(const Difference& difference);
  std::string describe() const;
};

// A known way in which a comparison misleads.
struct TrapNote {
  std::string_view kind;  // As in a `difference` record.
  std::string text;
};

// Those that hold for all counts of two sources.
std::vector<TrapNote> traps_between(const SourceColumn& baseline, const SourceColumn& other);
// Those between all the columns that met, each kind once.
std::vector<TrapNote> traps_among(const Joined& joined, const ComparisonTotals& totals);

// Those of one difference, and what to measure next.
std::vector<TrapNote> traps_in(const Difference& difference, const LoadedResults& results);
// The command that measures the effects in `missing`, and the one that counts the doses in `uncounted`.
TrapNote missing_effects(const Difference& difference);
TrapNote missing_doses(const Difference& difference, const LoadedResults& results);

}  // namespace barecount::compare
