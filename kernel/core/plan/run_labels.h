// Readers join counts by their label. So runs that share a name, but not their program, arguments, inputs
// and size, are numbered: prog, prog (2), prog (3).
#pragma once

#include "kernel/core/plan/boot_files.h"
#include "kernel/core/plan/plan.h"

namespace barecount {

// Give it every run, in the plan's order. A run that comes again gets the same label.
class RunLabels {
 public:
  void assign(Run& run, const Notes& notes);
  // Also spells a benchmark as its file does, since a plan may use any letter case.
  void assign(Run& run, const Modules& modules);

 private:
  struct Use {
    uint32_t label, work;  // CRC-32s.
  };
  static constexpr unsigned kCapacity = 4608;

  // How many others took this label first. Nothing if there is no room to note it.
  std::optional<unsigned> earlier_users(Use use);

  FixedVector<Use, kCapacity> uses_;
};

}  // namespace barecount
