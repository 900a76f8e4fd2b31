// How a stepped program asks Linux for the time: by a system call, or by a function of the vDSO. vdso(7).
#pragma once

#include <map>
#include <set>

#include "host/linux/runner/tracee.h"
#include "kernel/core/program/code_map.h"

namespace barecount::under_linux {

bool is_clock_call(const SystemCall& call);

class VdsoClocks {
 public:
  // Whether such a function begins at that address of the task that stopped last.
  bool begin_at(uint64_t address, Width width, const Tracee& tracee, CodeMap& map);

 private:
  std::map<Width, std::set<uint64_t>> offsets_;
};

}  // namespace barecount::under_linux
