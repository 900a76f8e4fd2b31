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

}  // namespace barecount
