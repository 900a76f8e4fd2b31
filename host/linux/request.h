// What the command and the runner agree on. The runner is started as
//   linux-runner FOLDER all|software-only SOFTWARE-EVENTS image|linux|""
// and writes records in the form of the image's serial line.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/core/base/result.h"
#include "kernel/core/cpu/cpu_io.h"
#include "kernel/core/results/names.h"

namespace barecount::under_linux {

// In the folder, beside programs/.
inline constexpr const char* kPlanFile = "plan";
// Only on the model, where a program's own CPUID shows no PMU: an array of RecordedLeaf.
inline constexpr const char* kLeavesFile = "cpuid";

struct RecordedLeaf {
  uint32_t leaf, subleaf;
  CpuidLeaf value;
};

inline constexpr const char* kSoftwareOnly = "software-only";
inline constexpr const char* kDefaultSoftwareEvents =
    "page-faults,context-switches,cpu-migrations,task-clock";

constexpr World world_for(bool is_dynamic, std::optional<World> chosen) {
  return chosen.value_or(is_dynamic ? World::Linux : World::Image);
}

}  // namespace barecount::under_linux
