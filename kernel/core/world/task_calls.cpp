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
    case PR_SET_NAME:
      if (!process.memory.fetch<char>(call.arguments[1])) return -EFAULT;
      process.name = process.memory.fetch_string<kTaskNameBytes>(call.arguments[1]);
      return 0;
    case PR_GET_NAME: {
      std::array<char, kTaskNameBytes + 1> padded{};
      std::ranges::copy(process.name.view(), padded.begin());
      return store_bytes(process.memory, call.arguments[1], bytes_of(padded));
    }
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

// Linux's uapi/asm-generic/resource.h.
constexpr uint32_t kStackLimit = 3, kCoreLimit = 4, kOpenFilesLimit = 7;
constexpr uint64_t kUnlimited = UINT64_MAX;

ResourceLimit first_limit(uint32_t resource) {
  if (resource == kOpenFilesLimit) return {kMaxDescriptors, kMaxDescriptors};
  return {resource == kStackLimit ? kStackBytes : resource == kCoreLimit ? 0 : kUnlimited, kUnlimited};
}

// Either address may be 0. A new limit is only kept to be read back.
int64_t exchange_limit(const SystemCall& call, ProcessState& process, Width width, uint64_t which,
                       uint64_t new_address, uint64_t old_address) {
  const auto resource = static_cast<uint32_t>(which);
  if (resource >= kResources) return -EINVAL;
  const std::string_view name = system_call_name(call.abi, call.number);
  std::optional<ResourceLimit>& changed = process.changed_limits[resource];
  const ResourceLimit old = changed.value_or(first_limit(resource));
  // Every C library asks for the stack's, which is Linux's default.
  if (old_address != 0 && resource != kStackLimit && !changed && process.transcript)
    process.transcript->fixed_answers.add(name);
  if (new_address != 0) {
    auto wanted = fetch_words<2>(process.memory, width, new_address);
    if (!wanted) return -EFAULT;
    if (width == Width::Bits32) std::ranges::replace(*wanted, uint64_t{UINT32_MAX}, kUnlimited);
    if ((*wanted)[0] > (*wanted)[1]) return -EINVAL;
    if ((*wanted)[0] != old[0] && resource != kCoreLimit)
      process.note("a limit that it set with setrlimit or prlimit64 has no effect here");
    changed = wanted;
  }
  return old_address == 0 ? 0 : store_words(process.memory, width, old_address, old);
}

CallOutcome serve_getrlimit(const SystemCall& call, ProcessState& process) {
  return call.arguments[1] == 0
             ? -EFAULT
             : exchange_limit(call, process, call.abi, call.arguments[0], 0, call.arguments[1]);
}

CallOutcome serve_setrlimit(const SystemCall& call, ProcessState& process) {
  return call.arguments[1] == 0
             ? -EFAULT
             : exchange_limit(call, process, call.abi, call.arguments[0], call.arguments[1], 0);
}

CallOutcome serve_prlimit(const SystemCall& call, ProcessState& process) {
  if (const int error = require_own_process(call, process, 0)) return error;
  return exchange_limit(call, process, Width::Bits64, call.arguments[1], call.arguments[2],
                        call.arguments[3]);
}

CallOutcome serve_setid(const SystemCall& call, ProcessState& process) {
  if (static_cast<uint32_t>(call.arguments[0]) != 0)
    process.note(system_call_name(call.abi, call.number), " changed nothing: it stays root here");
  return 0;
}

CallOutcome serve_wait4(const SystemCall& call, ProcessState&) {
  constexpr uint32_t kOptions = 0xE000'000B;  // WNOHANG, WUNTRACED, WCONTINUED, and the three for threads.
  return static_cast<uint32_t>(call.arguments[2]) & ~kOptions ? -EINVAL : -ECHILD;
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
       {"Linux", "barecount", "6.1.0", "#1", call.abi == Width::Bits64 ? "x86_64" : "i686", "(none)"})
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
  const auto room = static_cast<uint32_t>(call.arguments[1]);
  if (room == 0 || room % size != 0) return -EINVAL;
  if (const int error = require_own_process(call, process, 0)) return error;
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
    {"wait4", serve_wait4},
    {"set_tid_address", always<kProcessId>},
    {"getpid", always<kProcessId>},
    {"gettid", always<kProcessId>},
    {"getpgrp", always<kProcessId>},
    {"getppid", fixed_answer<always<1>>},
    {"getuid", fixed_answer<always<0>>},
    {"geteuid", fixed_answer<always<0>>},
    {"getgid", fixed_answer<always<0>>},
    {"getegid", fixed_answer<always<0>>},
    {"getgroups", fixed_answer<always<0>>},
    {"getuid32", fixed_answer<always<0>>},
    {"geteuid32", fixed_answer<always<0>>},
    {"getgid32", fixed_answer<always<0>>},
    {"getegid32", fixed_answer<always<0>>},
    {"getgroups32", fixed_answer<always<0>>},
    {"setuid", serve_setid},
    {"setgid", serve_setid},
    {"setuid32", serve_setid},
    {"setgid32", serve_setid},
    {"getresuid", fixed_answer<serve_getresid>, Width::Bits64},
    {"getresgid", fixed_answer<serve_getresid>, Width::Bits64},
    {"getresuid32", fixed_answer<serve_getresid>},
    {"getresgid32", fixed_answer<serve_getresid>},
    {"getrlimit", serve_getrlimit, Width::Bits64},
    {"ugetrlimit", serve_getrlimit},
    {"setrlimit", serve_setrlimit},
    {"prlimit64", serve_prlimit},
    {"uname", fixed_answer<serve_uname>},
    {"sysinfo", fixed_answer<serve_sysinfo>},
    {"sched_getaffinity", fixed_answer<serve_sched_getaffinity>},
    {"sched_yield", always<0>},
};

}  // namespace

CallHandlers task_calls() { return kTaskCalls; }

}  // namespace barecount
