// Signals. Only the program can send itself one. Linux's signal(7).
#include <bit>

#include "kernel/core/cpu/bits.h"
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

constexpr unsigned kAbort = 6, kKill = 9, kChild = 17, kContinue = 18, kStop = 19, kUrgent = 23,
                   kWindowChange = 28;
constexpr uint64_t kDefaultHandler = 0, kIgnoringHandler = 1;

constexpr uint64_t set_of(unsigned signal) { return bit(signal - 1); }
constexpr uint64_t kUnstoppable = set_of(kKill) | set_of(kStop);
constexpr uint64_t kIgnoredByDefault =
    set_of(kChild) | set_of(kContinue) | set_of(kUrgent) | set_of(kWindowChange);

CallOutcome take_pending_signals(ProcessState& process) {
  SignalState& signals = process.signals;
  while (const uint64_t due = signals.pending & ~signals.blocked) {
    const auto signal = static_cast<unsigned>(std::countr_zero(due)) + 1;
    signals.pending &= ~set_of(signal);
    const uint64_t handler = signals.actions[signal - 1].handler;
    if (handler == kIgnoringHandler || (handler == kDefaultHandler && (kIgnoredByDefault & set_of(signal))))
      continue;
    if (signal == kAbort) return end_program(process, fail("it aborted"));
    return end_program(process, fail("it sent itself signal ", signal,
                                     handler == kDefaultHandler ? "" : ", and no handler is ever run here"));
  }
  return 0;
}

CallOutcome serve_sigaction(const SystemCall& call, ProcessState& process) {
  const auto signal = static_cast<uint32_t>(call.arguments[0]);
  const uint64_t wanted = call.arguments[1], old = call.arguments[2], mask_offset = 3 * word_bytes(call.abi);
  if (signal - 1 >= SignalState::kSignals || (wanted != 0 && (kUnstoppable & set_of(signal)))) return -EINVAL;
  const SignalState::Action before = process.signals.actions[signal - 1];
  if (wanted != 0) {
    const auto words = fetch_words<3>(process.memory, call.abi, wanted);
    const auto mask = process.memory.fetch<uint64_t>(wanted + mask_offset);
    if (!words || !mask) return -EFAULT;
    process.signals.actions[signal - 1] = {(*words)[0], (*words)[1], (*words)[2], *mask};
  }
  if (old == 0) return 0;
  if (store_words<3>(process.memory, call.abi, old, {before.handler, before.flags, before.restorer}) < 0)
    return -EFAULT;
  return store_bytes(process.memory, old + mask_offset, bytes_of(before.mask));
}

CallOutcome serve_sigprocmask(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kBlock = 0, kUnblock = 1, kSet = 2;
  const uint64_t before = process.signals.blocked;
  if (call.arguments[1] != 0) {
    const auto how = static_cast<uint32_t>(call.arguments[0]);
    const auto set = process.memory.fetch<uint64_t>(call.arguments[1]);
    if (!set || how > kSet) return set ? -EINVAL : -EFAULT;
    process.signals.blocked = (how == kBlock     ? before | *set
                               : how == kUnblock ? before & ~*set
                                                 : *set) &
                              ~kUnstoppable;
  }
  if (call.arguments[2] != 0 && !process.memory.store_value(call.arguments[2], before)) return -EFAULT;
  return take_pending_signals(process);
}

CallOutcome serve_sigaltstack(const SystemCall& call, ProcessState& process) {
  const std::array before = process.signals.stack;
  if (call.arguments[0] != 0) {
    const auto wanted = fetch_words<3>(process.memory, call.abi, call.arguments[0]);
    if (!wanted) return -EFAULT;
    process.signals.stack = *wanted;
  }
  return call.arguments[1] == 0 ? 0 : store_words(process.memory, call.abi, call.arguments[1], before);
}

// The signal's number follows that of its target. kill also takes 0 and the negative number of the group.
template <size_t kTarget>
CallOutcome serve_kill(const SystemCall& call, ProcessState& process) {
  const auto target = static_cast<int32_t>(call.arguments[kTarget]);
  const auto signal = static_cast<uint32_t>(call.arguments[kTarget + 1]);
  if (signal > SignalState::kSignals) return -EINVAL;
  if (target != 0 && target != kProcessId && target != -kProcessId) return -ESRCH;
  if (signal != 0) process.signals.pending |= set_of(signal);
  return take_pending_signals(process);
}

constexpr CallHandler kSignalCalls[] = {
    {"rt_sigaction", serve_sigaction},  {"rt_sigprocmask", serve_sigprocmask},
    {"sigaltstack", serve_sigaltstack}, {"kill", serve_kill<0>},
    {"tkill", serve_kill<0>},           {"tgkill", serve_kill<1>},
};

}  // namespace

CallHandlers signal_calls() { return kSignalCalls; }

}  // namespace barecount
