// The records of one run. docs/results.md lists their fields.
#pragma once

#include "kernel/core/engine/benchmark.h"
#include "kernel/core/engine/calibration.h"
#include "kernel/core/engine/core_counters.h"
#include "kernel/core/engine/proof.h"
#include "kernel/core/results/record_writer.h"
#include "kernel/machine/report/facts.h"

namespace barecount {

class Records {
 public:
  Records(Sink& out, uint64_t run) : out_(out), run_(run) {}

  void machine(const Machine& machine);
  void proof(const CoreCounters& counters, const Proof& proof);
  void counters(const CoreCounters& counters);
  void calibration(const CoreCounters& counters, const Calibration& calibration, Crossing crossing);
  void progress(const ProgressPoint& progress);
  void benchmark(const CoreCounters& counters, const Benchmark& benchmark);
  void error(std::string_view text, std::optional<unsigned> line);
  void end(unsigned failures);

  RecordWriter next(std::string_view type) { return RecordWriter{out_, run_, ++written_, type}; }

 private:
  void program(const CoreCounters& counters, const Benchmark& benchmark);
  void reference(const CoreCounters& counters, const Benchmark& benchmark);
  void count(const CoreCounters& counters, const Benchmark& benchmark, const Count& count);

  Sink& out_;
  uint64_t run_;
  uint64_t written_ = 0;
};

}  // namespace barecount
