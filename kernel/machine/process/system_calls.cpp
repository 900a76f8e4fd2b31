#include "kernel/machine/process/system_calls.h"

#include <asm-generic/errno.h>
#include <linux/prctl.h>

#include "kernel/core/program/call_names.h"
#include "kernel/machine/process/io_calls.h"
#include "kernel/machine/process/memory_calls.h"

namespace barecount {
namespace {

using Action = CallOutcome::Action;

// The argument that holds a file's name, for the calls by which a program usually asks for one.
std::optional<size_t> path_argument(std::string_view name) {
  if (name == "openat" || name == "openat2" || name == "faccessat") return 1;
  if (name == "open" || name == "creat" || name == "access" || name == "execve") return 0;
  return std::nullopt;
}

CallOutcome refuse(const SystemCall& call, ProcessState& process) {
  if (process.transcript) {
    const auto path = path_argument(system_call_name(call.abi, call.number));
    process.transcript->note_unserved(
        call.abi, call.number, path ? process.memory.fetch_string<120>(call.arguments[*path]) : Text<120>{});
  }
  return {.value = -ENOSYS};
}

CallOutcome serve_exit(const SystemCall& call, ProcessState&) {
  return {Action::Exit, static_cast<uint8_t>(call.arguments[0])};
}

CallOutcome serve_prctl(const SystemCall& call, ProcessState& process) {
  switch (static_cast<uint32_t>(call.arguments[0])) {
    case PR_TASK_PERF_EVENTS_ENABLE: return {Action::StartMarker};
    case PR_TASK_PERF_EVENTS_DISABLE: return {Action::EndMarker};
    default: return refuse(call, process);
  }
}

CallOutcome serve_arch_prctl(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kSetGs = 0x1001, kSetFs = 0x1002;
  const auto operation = static_cast<uint32_t>(call.arguments[0]);
  if (call.abi != Width::Bits64 || (operation != kSetFs && operation != kSetGs)) return refuse(call, process);
  if (call.arguments[1] >= process.memory.end()) return {.value = -EPERM};
  process.thread.set_segment_base(operation == kSetGs, call.arguments[1]);
  return {};
}

// Takes the slot and the base from a user_desc. The segment is always flat and writable, as C libraries want
// it.
int64_t serve_set_thread_area(const SystemCall& call, ProcessState& process) {
  const auto request = process.memory.fetch<std::array<uint32_t, 4>>(call.arguments[0]);
  if (!request || call.abi != Width::Bits32) return -EFAULT;
  uint32_t slot = (*request)[0];
  if (slot == UINT32_MAX) {
    if (process.thread_slots_used == ThreadRegisters::kSlots) return -ESRCH;
    slot = ThreadRegisters::kFirstSlot + process.thread_slots_used++;
    if (!process.memory.store_value(call.arguments[0], slot)) return -EFAULT;
  }
  if (slot - ThreadRegisters::kFirstSlot >= ThreadRegisters::kSlots) return -EINVAL;
  process.thread.set_thread_slot(slot, (*request)[1]);
  return 0;
}

// The C library wakes waiters even in a program with one thread, and aborts if that fails.
CallOutcome serve_futex(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kOperation = 0x7F, kWait = 0, kWake = 1, kWaitBitset = 9, kWakeBitset = 10;
  const uint32_t operation = call.arguments[1] & kOperation;
  if (operation == kWake || operation == kWakeBitset) return {};
  if (operation != kWait && operation != kWaitBitset) return refuse(call, process);
  const auto word = process.memory.fetch<uint32_t>(call.arguments[0]);
  if (!word) return {.value = -EFAULT};
  if (*word != static_cast<uint32_t>(call.arguments[2])) return {.value = -EAGAIN};
  return call.arguments[3] != 0 ? CallOutcome{.value = -ETIMEDOUT} : CallOutcome{Action::Deadlock};
}

int64_t serve_set_tid_address(const SystemCall&, ProcessState&) {
  constexpr int64_t kThreadId = 1000;
  return kThreadId;
}

template <int64_t (*Serve)(const SystemCall&, ProcessState&)>
CallOutcome returning(const SystemCall& call, ProcessState& process) {
  return {.value = Serve(call, process)};
}

struct CallHandler {
  std::string_view name;
  CallOutcome (*serve)(const SystemCall&, ProcessState&);
};

constexpr CallHandler kServices[] = {
    {"exit", serve_exit},
    {"exit_group", serve_exit},
    {"prctl", serve_prctl},
    {"brk", returning<serve_brk>},
    {"mmap", returning<serve_mmap>},
    {"mmap2", returning<serve_mmap2>},
    {"munmap", returning<serve_munmap>},
    {"mprotect", returning<serve_mprotect>},
    {"read", returning<serve_read>},
    {"write", returning<serve_write>},
    {"writev", returning<serve_writev>},
    {"getrandom", returning<serve_getrandom>},
    {"clock_gettime", returning<serve_clock_gettime>},
    {"clock_gettime64", returning<serve_clock_gettime64>},
    {"gettimeofday", returning<serve_gettimeofday>},
    {"time", returning<serve_time>},
    {"arch_prctl", serve_arch_prctl},
    {"set_thread_area", returning<serve_set_thread_area>},
    {"set_tid_address", returning<serve_set_tid_address>},
    {"futex", serve_futex},
    {"futex_time64", serve_futex},
};

const CallHandler* find_service(Width abi, uint64_t number) {
  const std::string_view name = system_call_name(abi, number);
  for (const CallHandler& service : kServices) {
    if (service.name == name) return &service;
  }
  return nullptr;
}

}  // namespace

CallOutcome serve_system_call(const SystemCall& call, ProcessState& process) {
  const CallHandler* const service = find_service(call.abi, call.number);
  return service ? service->serve(call, process) : refuse(call, process);
}

bool is_served(Width abi, uint64_t number) { return find_service(abi, number) != nullptr; }

}  // namespace barecount
