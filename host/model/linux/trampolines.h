// Stops Linux at an instruction without a breakpoint, which would cost all of TCG's translations. The
// function that holds the instruction is made to jump to a copy of its start, which reads a watched byte on
// the way.
//
// Linux accesses the PMU's registers at every switch of tasks, and KVM at every entry. So once the PMU driver
// has started, native_read_msr, native_write_msr, native_read_pmc and native_cpuid get such a jump.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "host/model/gdb.h"

namespace barecount::model {

class Trampolines {
 public:
  // They overwrite the function at `unused`, which must never run, and have at least 400 bytes.
  Trampolines(Gdb& gdb, uint64_t unused);

  // `site` is an instruction of two bytes, with no relative operand between `function` and it. It stops the
  // guest if ECX is among or close between `values`, or always if there are none. Returns where the guest
  // then stands.
  uint64_t add(uint64_t function, uint64_t site, const std::set<uint32_t>& values = {});

 private:
  Gdb& gdb_;
  uint64_t watched_, next_;
};

}  // namespace barecount::model
