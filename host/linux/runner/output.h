// The records of a run under Linux, on standard output. docs/linux.md lists the fields that the image lacks.
#pragma once

#include <chrono>

#include "host/linux/runner/measurement.h"
#include "kernel/core/results/record_writer.h"

namespace barecount::under_linux {

class Output final : Sink {
 public:
  Output();

  void machine(const Processor& processor);
  void pmu(const Processor& processor);
  void progress(const ProgressPoint& progress);
  void results(const Measurement& measurement);
  void error(std::string_view text);
  void end();

 private:
  RecordWriter next(std::string_view type) { return RecordWriter{*this, run_, ++written_, type}; }
  void write(std::string_view text) override;
  void program(const Measurement& measurement);
  void count(const Measurement& measurement, const Tallied& tallied, size_t region);

  uint64_t run_ = 0, written_ = 0;
  unsigned failures_ = 0;
  std::string line_;
  std::chrono::steady_clock::time_point last_progress_;
};

}  // namespace barecount::under_linux
