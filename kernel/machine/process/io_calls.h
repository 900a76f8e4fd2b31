// The system calls that move bytes into or out of a program. What comes in is the same in every sample.
#pragma once

#include "kernel/machine/process/system_calls.h"

namespace barecount {

int64_t serve_read(const SystemCall& call, ProcessState& process);
int64_t serve_write(const SystemCall& call, ProcessState& process);
int64_t serve_writev(const SystemCall& call, ProcessState& process);
int64_t serve_getrandom(const SystemCall& call, ProcessState& process);
int64_t serve_clock_gettime(const SystemCall& call, ProcessState& process);
int64_t serve_clock_gettime64(const SystemCall& call, ProcessState& process);
int64_t serve_gettimeofday(const SystemCall& call, ProcessState& process);
int64_t serve_time(const SystemCall& call, ProcessState& process);

}  // namespace barecount
