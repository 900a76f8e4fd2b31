// Records as JSON on numbered, checksummed lines. See docs/internals/formats.md.
#pragma once

#include "kernel/core/results/records.h"

namespace barecount {

// The JSON of a line: ~ stands for a space, and \u00NN for a byte. A record of any size needs no memory.
void put_serial_json(Sink& out, const AnyRecord& record);

// What a text takes in that JSON, with its quotes.
size_t serial_bytes(std::string_view text);

// A record numbered 0 is no result.
void put_frame(Sink& out, uint64_t run, uint64_t number, const AnyRecord& record);

// Numbers the records of one run, and counts its errors and failed benchmarks.
class RecordWriter final : public ResultSink {
 public:
  RecordWriter(Sink& out, uint64_t run) : out_(out), run_(run) {}

  void add(const AnyRecord& record) override;
  unsigned failures() const { return failures_; }

 private:
  Sink& out_;
  uint64_t run_, written_ = 0;
  unsigned failures_ = 0;
  bool benchmark_has_failed_ = false;
};

}  // namespace barecount
