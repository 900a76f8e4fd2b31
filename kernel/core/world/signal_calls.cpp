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

bool is_ignored(const SignalState& signals, unsigned signal) {
  const uint64_t handler = signals.actions[signal - 1].handler;
  return handler == kIgnoringHandler || (handler == kDefaultHandler && (kIgnoredByDefault & set_of(signal)));
}

CallOutcome take_pending_signals(ProcessState& process) {
  SignalState& signals = process.signals;
  while (const uint64_t due = signals.pending & ~signals.blocked) {
    const auto signal = static_cast<unsigned>(std::countr_zero(due)) + 1;
    signals.pending &= ~set_of(signal);
    if (is_ignored(signals, signal)) continue;
    const uint64_t handler = signals.actions[signal - 1].handler;
    if (signal == kAbort) return end_program(process, fail("it aborted"));
    return end_program(process, fail("it sent itself signal ", signal,
                                     handler == kDefaultHandler ? "" : ", and no handler is ever run here"));
  }
  return 0;
}

CallOutcome serve_sigaction(const SystemCall& call, ProcessState& process) {
  constexpr uint64_t kKnownFlags = 0xDC00'0807;  // UAPI_SA_FLAGS, in Linux's linux/signal_types.h.
  if (call.arguments[3] != sizeof process.signals.blocked) return -EINVAL;
  const auto signal = static_cast<uint32_t>(call.arguments[0]);
  const uint64_t wanted = call.arguments[1], old = call.arguments[2], mask_offset = 3 * word_bytes(call.abi);
  if (signal - 1 >= SignalState::kSignals || (wanted != 0 && (kUnstoppable & set_of(signal)))) return -EINVAL;
  const SignalState::Action before = process.signals.actions[signal - 1];
  if (wanted != 0) {
    const auto words = fetch_words<3>(process.memory, call.abi, wanted);
    const auto mask = process.memory.fetch<uint64_t>(wanted + mask_offset);
    if (!words || !mask) return -EFAULT;
    process.signals.actions[signal - 1] = {(*words)[0], (*words)[1] & kKnownFlags, (*words)[2],
                                           *mask & ~kUnstoppable};
    if (is_ignored(process.signals, signal)) process.signals.pending &= ~set_of(signal);
  }
  if (old == 0) return 0;
  if (store_words<3>(process.memory, call.abi, old, {before.handler, before.flags, before.restorer}) < 0)
    return -EFAULT;
  return store_bytes(process.memory, old + mask_offset, bytes_of(before.mask));
}

CallOutcome serve_sigprocmask(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kBlock = 0, kUnblock = 1, kSet = 2;
  const uint64_t before = process.signals.blocked;
  if (call.arguments[3] != sizeof before) return -EINVAL;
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
  constexpr uint32_t kDisable = 2, kAutoDisarm = 1U << 31, kLeastBytes = 2048;
  const std::array before = process.signals.stack;
  if (call.arguments[0] != 0) {
    const auto wanted = fetch_words<3>(process.memory, call.abi, call.arguments[0]);
    if (!wanted) return -EFAULT;
    const auto [address, flags, bytes] = *wanted;
    const uint32_t mode = static_cast<uint32_t>(flags) & ~kAutoDisarm;
    if (mode > kDisable) return -EINVAL;
    if (mode != kDisable && bytes < kLeastBytes) return -ENOMEM;
    process.signals.stack = mode == kDisable ? std::array<uint64_t, 3>{0, kDisable | (flags & kAutoDisarm), 0}
                                             : std::array<uint64_t, 3>{address, flags & kAutoDisarm, bytes};
  }
  return call.arguments[1] == 0 ? 0 : store_words(process.memory, call.abi, call.arguments[1], before);
}

CallOutcome raise_signal(ProcessState& process, uint64_t argument) {
  const auto signal = static_cast<uint32_t>(argument);
  if (signal > SignalState::kSignals) return -EINVAL;
  if (signal != 0) process.signals.pending |= set_of(signal);
  return take_pending_signals(process);
}

// The program leads its own group.
CallOutcome serve_kill(const SystemCall& call, ProcessState& process) {
  const bool is_to_group = static_cast<int32_t>(call.arguments[0]) == -kProcessId;
  const int error = is_to_group ? 0 : require_own_process(call, process, 0);
  return error != 0 ? error : raise_signal(process, call.arguments[1]);
}

// The signal's number follows the ids.
template <size_t kIds>
CallOutcome serve_thread_kill(const SystemCall& call, ProcessState& process) {
  for (size_t index = 0; index < kIds; ++index) {
    if (static_cast<int32_t>(call.arguments[index]) <= 0) return -EINVAL;
    if (const int error = require_own_process(call, process, index)) return error;
  }
  return raise_signal(process, call.arguments[kIds]);
}

constexpr CallHandler kSignalCalls[] = {
    {"rt_sigaction", serve_sigaction},  {"rt_sigprocmask", serve_sigprocmask},
    {"sigaltstack", serve_sigaltstack}, {"kill", serve_kill},
    {"tkill", serve_thread_kill<1>},    {"tgkill", serve_thread_kill<2>},
};

}  // namespace

CallHandlers signal_calls() { return kSignalCalls; }

}  // namespace barecount
