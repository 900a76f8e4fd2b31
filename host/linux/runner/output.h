// The records of a run under Linux, on standard output.
#pragma once

#include <string>

#include "kernel/core/engine/progress.h"
#include "kernel/core/results/record_writer.h"

namespace barecount::under_linux {

class Output final : Sink, public ProgressObserver {
 public:
  RecordWriter& records() { return records_; }
  void progress(const ProgressPoint& point) override;

 private:
  static uint64_t new_run_id();
  void write(std::string_view text) override;

  uint64_t run_ = new_run_id();
  RecordWriter records_{*this, run_};
  std::string line_;
};

}  // namespace barecount::under_linux
