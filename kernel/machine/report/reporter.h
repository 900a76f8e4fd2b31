// Everything that the kernel says: as records for programs, and as a table for people.
#pragma once

#include "kernel/core/results/record_writer.h"
#include "kernel/machine/report/answer_writer.h"
#include "kernel/machine/report/table.h"

namespace barecount {

class Reporter final : public ResultSink {
 public:
  Reporter(Sink& people, Sink& records, uint64_t run) : table_(people), records_(records, run) {}

  TableWriter& table() { return table_; }
  AnswerWriter& answers() { return answers_; }

  void add(const AnyRecord& record) override {
    records_.add(record);
    table_.add(record);
    answers_.add(record);
  }

  void error(std::string_view text, std::optional<unsigned> line = {}) { add(ErrorRecord{text, line}); }

  // The record comes last, since the host ends QEMU when it arrives.
  void end() {
    const EndRecord end{records_.failures()};
    table_.add(end);
    records_.add(end);
  }

 private:
  TableWriter table_;
  AnswerWriter answers_;
  RecordWriter records_;
};

}  // namespace barecount
