// The report for people, in 80 columns.
#pragma once

#include "kernel/core/engine/benchmark.h"
#include "kernel/core/engine/core_counters.h"
#include "kernel/core/engine/proof.h"
#include "kernel/machine/report/facts.h"
#include "kernel/machine/report/tone.h"

namespace barecount {

class TableWriter {
 public:
  explicit TableWriter(Sink& out) : out_(out) {}

  void machine(const Machine& machine);
  void proof(const Proof& proof);
  void counters(const CoreCounters& counters);
  void benchmark(const CoreCounters& counters, const Benchmark& benchmark);
  void error(std::string_view text, std::optional<unsigned> line);
  void end(unsigned failures);
  void paragraph(size_t indent, std::string_view text, Tone tone = Tone::Plain);

 private:
  template <class... Parts>
  void say(size_t indent, const Parts&... parts) {
    paragraph(indent, Text<640>::of(parts...));
  }

  template <class... Parts>
  void say(Tone tone, const Parts&... parts) {
    paragraph(0, Text<640>::of(parts...), tone);
  }

  void row(std::string_view event, std::string_view expected, std::string_view measured,
           std::string_view difference, std::string_view verdict, Tone tone);
  void count(const Count& count);
  void transcript(const Transcript& transcript);

  Sink& out_;
  Text<16> source_;
  std::array<unsigned, 6> verdicts_{};
};

}  // namespace barecount
