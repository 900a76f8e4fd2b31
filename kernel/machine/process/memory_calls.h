// The system calls that change a program's address space. Each returns what Linux would: a value, or -errno.
#pragma once

#include "kernel/machine/process/system_calls.h"

namespace barecount {

int64_t serve_brk(const SystemCall& call, ProcessState& process);
int64_t serve_mmap(const SystemCall& call, ProcessState& process);
int64_t serve_mmap2(const SystemCall& call, ProcessState& process);
int64_t serve_munmap(const SystemCall& call, ProcessState& process);
int64_t serve_mprotect(const SystemCall& call, ProcessState& process);

}  // namespace barecount
