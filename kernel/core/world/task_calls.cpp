// The one task: its end, its markers, its thread's registers, its ids and limits, and the machine that it
// sees.
#include <linux/prctl.h>

#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

CallOutcome serve_exit(const SystemCall& call, ProcessState& process) {
  const unsigned status = call.arguments[0] & 0xFF;
  return status == 0 ? CallOutcome::Action::End : end_program(process, fail("exited with status ", status));
}

CallOutcome serve_prctl(const SystemCall& call, ProcessState& process) {
  switch (static_cast<uint32_t>(call.arguments[0])) {
    case PR_TASK_PERF_EVENTS_ENABLE: return CallOutcome::Action::StartMarker;
    case PR_TASK_PERF_EVENTS_DISABLE: return CallOutcome::Action::EndMarker;
    default: return refuse_call(call, process);
  }
}

CallOutcome serve_arch_prctl(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kSetGs = 0x1001, kSetFs = 0x1002;
  const auto operation = static_cast<uint32_t>(call.arguments[0]);
  if (operation != kSetFs && operation != kSetGs) return refuse_call(call, process);
  if (call.arguments[1] >= process.memory.end()) return -EPERM;
  process.thread.set_segment_base(operation == kSetGs, call.arguments[1]);
  return 0;
}

// Takes the slot and the base from a user_desc. The segment is always flat and writable, as C libraries want
// it.
CallOutcome serve_set_thread_area(const SystemCall& call, ProcessState& process) {
  const auto request = process.memory.fetch<std::array<uint32_t, 4>>(call.arguments[0]);
  if (!request) return -EFAULT;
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

// Some programs do without.
CallOutcome refuse_task(const SystemCall& call, ProcessState& process) {
  constexpr uint64_t kCloneThread = 0x10000;
  const bool is_thread =
      system_call_name(call.abi, call.number) == "clone" && (call.arguments[0] & kCloneThread);
  process.refused_task = is_thread ? "thread" : "process";
  process.note(is_thread ? "it asked for a second thread, and there is only one"
                         : "it asked for a second process, and there is only one");
  return refuse_call(call, process);
}

std::optional<uint64_t> limit_of(uint64_t resource) {
  constexpr uint32_t kStack = 3, kOpenFiles = 7, kResources = 16;
  const auto kind = static_cast<uint32_t>(resource);
  if (kind >= kResources) return std::nullopt;
  return kind == kStack ? kStackBytes : kind == kOpenFiles ? kMaxDescriptors : UINT64_MAX;
}

CallOutcome serve_getrlimit(const SystemCall& call, ProcessState& process) {
  const auto limit = limit_of(call.arguments[0]);
  return limit ? store_words<2>(process.memory, call.abi, call.arguments[1], {*limit, *limit}) : -EINVAL;
}

// A new limit is accepted, and changes nothing.
CallOutcome serve_prlimit(const SystemCall& call, ProcessState& process) {
  if (call.arguments[3] == 0) return limit_of(call.arguments[1]) ? 0 : -EINVAL;
  return serve_getrlimit({Width::Bits64, call.number, {call.arguments[1], call.arguments[3]}}, process);
}

CallOutcome serve_getresid(const SystemCall& call, ProcessState& process) {
  for (size_t index = 0; index < 3; ++index) {
    if (!process.memory.store_value(call.arguments[index], uint32_t{0})) return -EFAULT;
  }
  return 0;
}

CallOutcome serve_uname(const SystemCall& call, ProcessState& process) {
  std::array<std::array<char, 65>, 6> fields{};
  auto* field = fields.begin();
  for (const std::string_view text :
       {"Linux", "barecount", "6.1.0", "#1", call.abi == Width::Bits64 ? "x86_64" : "i686"})
    std::ranges::copy(text, field++->begin());
  return store_bytes(process.memory, call.arguments[0], bytes_of(fields));
}

// Programs size their buffers by the machine's memory, so every machine has the same.
CallOutcome serve_sysinfo(const SystemCall& call, ProcessState& process) {
  constexpr uint64_t kMemory = uint64_t{1} << 30, kOneProcess = 1, kUnit = 1;
  const std::array<uint64_t, 14> words{0, 0, 0, 0, kMemory, kMemory, 0, 0, 0, 0, kOneProcess, 0, 0, kUnit};
  return store_words(process.memory, call.abi, call.arguments[0], words);
}

CallOutcome serve_sched_getaffinity(const SystemCall& call, ProcessState& process) {
  const auto size = static_cast<int64_t>(word_bytes(call.abi));
  if (static_cast<uint32_t>(call.arguments[1]) < size) return -EINVAL;
  return store_words<1>(process.memory, call.abi, call.arguments[2], {1}) < 0 ? -EFAULT : size;
}

constexpr CallHandler kTaskCalls[] = {
    {"exit", serve_exit},
    {"exit_group", serve_exit},
    {"prctl", serve_prctl},
    {"arch_prctl", serve_arch_prctl, Width::Bits64},
    {"set_thread_area", serve_set_thread_area, Width::Bits32},
    {"clone", refuse_task},
    {"fork", refuse_task},
    {"vfork", refuse_task},
    {"wait4", always<-ECHILD>},
    {"set_tid_address", always<kProcessId>},
    {"getpid", always<kProcessId>},
    {"gettid", always<kProcessId>},
    {"getpgrp", always<kProcessId>},
    {"getppid", always<1>},
    {"getuid", always<0>},
    {"geteuid", always<0>},
    {"getgid", always<0>},
    {"getegid", always<0>},
    {"getgroups", always<0>},
    {"getuid32", always<0>},
    {"geteuid32", always<0>},
    {"getgid32", always<0>},
    {"getegid32", always<0>},
    {"getgroups32", always<0>},
    {"setuid", always<0>},
    {"setgid", always<0>},
    {"setuid32", always<0>},
    {"setgid32", always<0>},
    {"getresuid", serve_getresid, Width::Bits64},
    {"getresgid", serve_getresid, Width::Bits64},
    {"getresuid32", serve_getresid},
    {"getresgid32", serve_getresid},
    {"getrlimit", serve_getrlimit, Width::Bits64},
    {"ugetrlimit", serve_getrlimit},
    {"setrlimit", always<0>},
    {"prlimit64", serve_prlimit},
    {"uname", serve_uname},
    {"sysinfo", serve_sysinfo},
    {"sched_getaffinity", serve_sched_getaffinity},
    {"sched_yield", always<0>},
};

}  // namespace

CallHandlers task_calls() { return kTaskCalls; }

}  // namespace barecount
