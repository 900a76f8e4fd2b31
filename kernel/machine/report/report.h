// Everything that the kernel says: as records for programs, and as a table for people.
#pragma once

#include <optional>
#include <string_view>

#include "kernel/machine/report/records.h"
#include "kernel/machine/report/table.h"

namespace barecount {

class ProgressWatcher {
 public:
  virtual void progress(const ProgressPoint& progress) = 0;

 protected:
  ~ProgressWatcher() = default;
};

class Reporter {
 public:
  // Progress is no result, so a `watcher` gets it in place of `records`.
  Reporter(Sink& people, Sink& records, uint64_t run, ProgressWatcher* watcher = nullptr)
      : table_(people), records_(records, run), watcher_(watcher) {}

  void machine(const Machine& machine) {
    records_.machine(machine);
    table_.machine(machine);
  }

  void proof(const CoreCounters& counters, const Proof& proof) {
    records_.proof(counters, proof);
    table_.proof(proof);
  }

  void counters(const CoreCounters& counters) {
    records_.counters(counters);
    table_.counters(counters);
  }

  void calibration(const CoreCounters& counters, const Calibration& calibration, Crossing crossing) {
    records_.calibration(counters, calibration, crossing);
  }

  void progress(const ProgressPoint& progress) {
    watcher_ ? watcher_->progress(progress) : records_.progress(progress);
  }

  void benchmark(const CoreCounters& counters, const Benchmark& benchmark) {
    const auto has_failed = [](const Count& count) { return count.verdict == Verdict::Failed; };
    if (std::any_of(benchmark.counts.begin(), benchmark.counts.end(), has_failed)) ++failures_;
    records_.benchmark(counters, benchmark);
    table_.benchmark(counters, benchmark);
  }

  // For the findings of a study, which writes its own records and sentences.
  RecordWriter record(std::string_view type) { return records_.next(type); }
  void finding(size_t indent, std::string_view text) { table_.paragraph(indent, text); }

  void error(std::string_view text, std::optional<unsigned> line = {}) {
    ++failures_;
    records_.error(text, line);
    table_.error(text, line);
  }

  // The record comes last, since the host ends QEMU when it arrives.
  void end() {
    table_.end(failures_);
    records_.end(failures_);
  }

 private:
  TableWriter table_;
  Records records_;
  ProgressWatcher* watcher_;
  unsigned failures_ = 0;
};

}  // namespace barecount
