// Commands that run another command in surroundings which this machine lacks.
#pragma once

#include "tests/support/command.h"

namespace barecount::testing {

// What a mock exits with if this machine or user cannot set it up.
inline constexpr int kMockUnavailable = 77;

// That system call, such as "perf_event_open", fails with EPERM.
Words forbidding(const Path& folder, const std::string& call);

// Linux seems to have a PMU behind a hypervisor's filter: instructions move, since they are really the task's
// clock, and every other event reads 0. Two of every three reads of a group fail, as when a thread is
// exiting.
Words with_filtered_pmu(const Path& folder);

// In a PID namespace of its own, which has its own vm.memfd_noexec.
Words with_memfd_noexec(int level);

// `barecount linux ARGUMENTS` under a mock, which may be empty.
Results count_under(const Words& mock, const Words& arguments);

}  // namespace barecount::testing
