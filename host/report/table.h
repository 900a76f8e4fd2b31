// The table for people. It prints a benchmark at a time, so a long run shows its results as they come.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "host/records/stored_record.h"
#include "kernel/core/results/records.h"

namespace barecount {

// "loop", or "loop [marked, core 2]" where the count is not of the whole program on the only core.
std::string subject_of(const CountRecord& count, bool name_core);

// A count's row. The last cell holds remarks, and has no heading.
using CountCells = std::array<std::string, 9>;
CountCells count_headings();
CountCells cells_of(const CountRecord& count, std::string_view unknown_status, std::string_view source,
                    bool name_core);

// Of an answer, and of the lines above it.
inline constexpr size_t kTerminalColumns = 120;

// The sentences around the table. Each function returns whole lines, harmless to a terminal.
std::string describe(const MachineRecord& machine, std::string_view source);
std::string describe(const PmuRecord& pmu);
std::string describe(const ProofRecord& proof);  // Nothing for one that passed.
std::string describe(const ReferenceRecord& reference);
std::string describe(const FindingRecord& finding);
std::string describe(const ProgramRecord& program);  // Its unserved calls, notes and output.

class Table {
 public:
  explicit Table(int descriptor) : descriptor_(descriptor) {}

  // `source` is that of the record's run.
  void add(const StoredRecord& record, std::string_view source);
  // Prints the benchmark that is being gathered.
  void flush();
  // Prints the footnotes too.
  void finish();

  // Whole lines, harmless to a terminal.
  void print(const std::string& text);
  size_t lines() const { return lines_; }

 private:
  using Row = CountCells;

  Row row_for(const CountRecord& count, std::string_view unknown_status, std::string_view source);
  std::string footnote(std::string_view text);
  std::string format(const Row& row) const;

  int descriptor_;
  size_t lines_ = 0;
  bool needs_heading_ = true, in_findings_ = false;
  std::array<size_t, 9> widths_{14, 20, 14, 14, 10, 11, 6, 7, 0};
  std::string benchmark_;
  std::optional<unsigned> first_core_;
  std::vector<Row> rows_;
  std::string below_rows_;
  std::string program_reason_;  // Until a count gives the same reason.
  std::map<std::string, size_t> footnote_numbers_;
  std::string footnotes_;
};

}  // namespace barecount
