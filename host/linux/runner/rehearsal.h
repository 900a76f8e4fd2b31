// A run before the samples, stopped at every system call. Those stops would disturb a sample.
#pragma once

#include <vector>

#include "host/linux/runner/traced_program.h"

namespace barecount::under_linux {

struct RehearsedRegion {
  int64_t returns = 0;             // From system calls, named markers among them.
  std::optional<Transition> gate;  // Nothing if they took more than one.
};

struct Rehearsal {
  std::vector<RehearsedRegion> regions;
  bool has_other_tasks = false;  // Threads or children, whose calls vary with their scheduling.
};

// Fills the sample's regions, and the transcript as far as the program gets.
Result<Rehearsal> rehearse(TracedProgram& traced, Transcript& transcript, Sample& sample);

}  // namespace barecount::under_linux
