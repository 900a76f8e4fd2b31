// A run before the samples, stopped at every system call. Those stops would disturb a sample.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "host/linux/runner/tracee.h"
#include "kernel/core/program/transcript.h"

namespace barecount::under_linux {

struct RehearsedRegion {
  std::string name;
  int64_t returns = 0;                   // From system calls.
  std::optional<std::string_view> gate;  // Nothing if they took more than one.
};

struct Rehearsal {
  // Throws RunError or Unsupported, and keeps what it has seen until then.
  void run(const Launch& launch);

  std::vector<RehearsedRegion> regions;
  std::unique_ptr<Transcript> transcript = std::make_unique<Transcript>();
  std::set<std::string> notes;
  bool has_other_tasks = false;  // Threads or children, whose calls it does not see.
};

}  // namespace barecount::under_linux
