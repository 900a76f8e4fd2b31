// One region of one `run` line, under one set of conditions, with its counts.
#pragma once

#include <optional>
#include <span>

#include "kernel/core/engine/count.h"
#include "kernel/core/plan/plan.h"
#include "kernel/core/program/transcript.h"

namespace barecount {

struct Benchmark {
  const Run& run;
  const Program* program = nullptr;  // Null if its file is missing or damaged.
  Text<64> hash = {};
  Conditions asked = {}, in_effect = {};
  Text<120> conditions = {};  // Those in effect, as in a plan.
  Reason delivered = {};      // A sentence on the doses that arrived.
  const Transcript* transcript = nullptr;
  std::optional<Failure> failure = {};
  bool is_first_region = true;
  std::span<Count> counts = {};
  const Region* reference = nullptr;  // What single-stepping found.
  const Count* walks = nullptr;       // The dose of the page-walks study, which is not reported as a count.
};

}  // namespace barecount
