// What earlier boots of this stick never finished, so that this boot can leave it out.
#pragma once

#include "kernel/core/cpu/identity.h"
#include "kernel/core/engine/progress.h"
#include "kernel/core/plan/boot_files.h"
#include "kernel/machine/save/slot_format.h"

namespace barecount {

Attempt attempt_at(const ProgressPoint& pass);
Attempt attempt_to_start(unsigned core);

// Changes with the CPU, the plan or any program, and so gives a skipped pass another chance.
uint32_t setup_checksum(const CpuIdentity& cpu, std::span<const Module> plan_and_programs);

// The reason to skip `attempt`, if a slot with the same setup ends in it.
std::optional<Failure> find_hang(std::span<const Module> headers, uint32_t setup, const Attempt& attempt);
bool has_any_hang(std::span<const Module> headers, uint32_t setup);

// The passes that this boot has started. When the next one starts, they have all finished.
class PassHistory {
 public:
  // Returns whether the pass tries nothing new: its program and conditions ran in the pass before it, and its
  // events have been counted on its core.
  bool add(const ProgressPoint& pass);

 private:
  uint32_t last_run_ = 0;
  std::array<uint32_t, 256> events_{};  // A hash table of checksums, which forgets on a collision.
};

}  // namespace barecount
