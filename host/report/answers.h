// Chooses what the terminal shows of a study: its answer, and with --rows the evidence before that.
#pragma once

#include "host/report/table.h"
#include "host/system/heap_arena.h"
#include "kernel/core/answer/findings.h"

namespace barecount {

// The findings of one run, with their memory.
class RunFindings {
 public:
  void add(const StoredRecord& record);
  // After the last record.
  const Findings& finish();

 private:
  HeapArena arena_;
  Findings findings_{arena_};
};

class TerminalReport {
 public:
  TerminalReport(int descriptor, bool shows_rows) : table_(descriptor), shows_rows_(shows_rows) {}

  // `source` is that of the record's run.
  void add(const StoredRecord& record, std::string_view source);
  // Prints the benchmark that is being gathered.
  void flush() { table_.flush(); }
  // Ends the run, with its footnotes and its answers.
  void finish();

 private:
  void show_held_counts();

  Table table_;
  bool shows_rows_;
  std::unique_ptr<RunFindings> findings_;
  std::vector<StoredRecord> held_counts_;  // A core's, until a finding comes. If none does, they are shown.
  std::string source_;
  size_t heading_lines_ = 0;
};

}  // namespace barecount
