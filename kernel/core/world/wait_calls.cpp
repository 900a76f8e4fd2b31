// The calls that wait. A wait takes no time, and moves the clock on.
#include "kernel/core/world/time_forms.h"

namespace barecount {
namespace {

// In milliseconds, rounded up, or -errno.
int64_t fetch_duration(const SystemCall& call, const ProcessState& process, uint64_t address, TimeForm form) {
  const Width width = width_of_times(call, form);
  const auto time = fetch_words<2>(process.memory, width, address);
  if (!time) return -EFAULT;
  const int64_t seconds = as_signed(width, (*time)[0]), parts = as_signed(call.abi, (*time)[1]);
  if (seconds < 0 || parts < 0 || (form != TimeForm::Micro && parts >= int64_t{kNanoseconds})) return -EINVAL;
  const int64_t in_a_millisecond = form == TimeForm::Micro ? 1000 : 1'000'000;
  return std::min<int64_t>(seconds, UINT32_MAX) * 1000 +
         (std::min<int64_t>(parts, INT32_MAX) + in_a_millisecond - 1) / in_a_millisecond;
}

// Passes on an error in place of the milliseconds.
int64_t sleep_for(ProcessState& process, int64_t milliseconds, bool is_deadline = false) {
  if (milliseconds < 0) return milliseconds;
  const uint64_t end = static_cast<uint64_t>(milliseconds),
                 now = is_deadline ? kClockStartMilliseconds + process.milliseconds : 0;
  if (end > now) process.milliseconds += end - now;
  return 0;
}

CallOutcome serve_nanosleep(const SystemCall& call, ProcessState& process) {
  return sleep_for(process, fetch_duration(call, process, call.arguments[0], TimeForm::Nano));
}

template <TimeForm kForm>
CallOutcome serve_clock_nanosleep(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kAbsoluteTime = 1, kThreadTime = 3, kLastCoarseClock = 6;
  const auto id = static_cast<uint32_t>(call.arguments[0]);
  if (!is_clock(id)) return -EINVAL;
  if (id >= kThreadTime && id <= kLastCoarseClock) return -EOPNOTSUPP;
  return sleep_for(process, fetch_duration(call, process, call.arguments[2], kForm),
                   (call.arguments[1] & kAbsoluteTime) != 0);
}

CallOutcome waits_for_ever(ProcessState& process) {
  return end_program(process, fail("it waits for an event that nothing here can raise"));
}

// Linux's uapi/asm-generic/poll.h.
constexpr uint16_t kPollReadable = 0x41, kPollWritable = 0x104, kPollNotOpen = 0x20;

// The pipe's reader has always taken all. Linux's /dev/random, once seeded, is only readable.
uint16_t events_of(const OpenFile& file) {
  const FileNode& node = *file.node;
  if (node.kind == FileNode::Kind::Output) return file.can_write() ? kPollWritable : 0;
  const bool is_random = node.kind == FileNode::Kind::Random && node.name.view() == "random";
  return is_random ? kPollReadable : kPollReadable | kPollWritable;
}

// These two return how many events there are, or -errno.
int64_t poll_descriptors(const SystemCall& call, ProcessState& process) {
  struct Request {
    int32_t descriptor;
    uint16_t wanted, found;
  };
  uint64_t address = call.arguments[0];
  auto count = static_cast<uint32_t>(call.arguments[1]);
  if (count > kMaxDescriptors) return -EINVAL;
  int64_t ready = 0;
  for (; count-- > 0; address += sizeof(Request)) {
    auto request = process.memory.fetch<Request>(address);
    if (!request) return -EFAULT;
    const OpenFile* const file = process.descriptors.usable(static_cast<uint32_t>(request->descriptor));
    request->found = file ? request->wanted & events_of(*file) : request->descriptor < 0 ? 0 : kPollNotOpen;
    if (!process.memory.store_value(address, *request)) return -EFAULT;
    ready += request->found != 0 ? 1 : 0;
  }
  return ready;
}

// The sets are those to read, to write, and of exceptions. Linux writes whole words back, once all is well.
int64_t select_descriptors(const SystemCall& call, ProcessState& process) {
  constexpr std::array<uint16_t, 3> kEventsOfSet{kPollReadable, kPollWritable, 0};
  if (static_cast<int32_t>(call.arguments[0]) < 0) return -EINVAL;
  const auto count = std::min(static_cast<uint32_t>(call.arguments[0]), kMaxDescriptors);
  const auto set_bytes = static_cast<size_t>(round_up(count, 8 * word_bytes(call.abi)) / 8);
  std::array<std::array<uint8_t, kMaxDescriptors / 8>, kEventsOfSet.size()> found{};
  int64_t ready = 0;
  for (size_t set = 0; set < found.size(); ++set) {
    if (call.arguments[set + 1] == 0) continue;
    FirstBytes<kMaxDescriptors / 8> wanted;
    if (process.memory.copy_out(call.arguments[set + 1], set_bytes, wanted) != set_bytes) return -EFAULT;
    for (uint32_t descriptor = 0; descriptor < count; ++descriptor) {
      const auto mask = static_cast<uint8_t>(1 << descriptor % 8);
      if (!(as_bytes(wanted)[descriptor / 8] & mask)) continue;
      const OpenFile* const file = process.descriptors[descriptor];
      if (!file) return -EBADF;
      if (!file->is_path_only() && !(events_of(*file) & kEventsOfSet[set])) continue;
      found[set][descriptor / 8] |= mask;
      ++ready;
    }
  }
  for (size_t set = 0; set < found.size(); ++set) {
    const uint64_t address = call.arguments[set + 1];
    if (address != 0 && store_bytes(process.memory, address, bytes_of(found[set]).substr(0, set_bytes)) < 0)
      return -EFAULT;
  }
  return ready;
}

CallOutcome serve_poll(const SystemCall& call, ProcessState& process) {
  if (const int64_t ready = poll_descriptors(call, process)) return ready;
  const auto milliseconds = static_cast<int32_t>(call.arguments[2]);
  return milliseconds < 0 ? waits_for_ever(process) : sleep_for(process, milliseconds);
}

// The argument at `kTime` points to a time-out, and gets what is left of it. A mask of signals may follow.
template <int64_t (*kLook)(const SystemCall&, ProcessState&), size_t kTime, TimeForm kForm>
CallOutcome serve_wait(const SystemCall& call, ProcessState& process) {
  const uint64_t address = call.arguments[kTime];
  const int64_t milliseconds = address == 0 ? 0 : fetch_duration(call, process, address, kForm);
  if (milliseconds < 0) return milliseconds;
  if (const int64_t ready = kLook(call, process)) return ready;
  if (kForm != TimeForm::Micro && call.arguments[kTime + 1] != 0 && process.signals.pending != 0)
    process.note(system_call_name(call.abi, call.number), " ignored its mask, and left a signal pending");
  if (address == 0) return waits_for_ever(process);
  // Linux does not mind a time-out in read-only memory.
  store_words<2>(process.memory, width_of_times(call, kForm), address, {0, 0});
  return sleep_for(process, milliseconds);
}

// The C library wakes waiters even in a program with one thread, and aborts if that fails.
template <TimeForm kForm>
CallOutcome serve_futex(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kOperation = 0x7F, kWait = 0, kWake = 1, kWaitBitset = 9, kWakeBitset = 10;
  const uint32_t operation = call.arguments[1] & kOperation;
  const bool has_bitset = operation == kWaitBitset || operation == kWakeBitset;
  if (operation != kWait && operation != kWake && !has_bitset) return refuse_call(call, process);
  if (call.arguments[0] % 4 != 0 || (has_bitset && static_cast<uint32_t>(call.arguments[5]) == 0))
    return -EINVAL;
  if (operation == kWake || operation == kWakeBitset) return 0;
  const int64_t milliseconds =
      call.arguments[3] == 0 ? 0 : fetch_duration(call, process, call.arguments[3], kForm);
  if (milliseconds < 0) return milliseconds;
  const auto word = process.memory.fetch<uint32_t>(call.arguments[0]);
  if (!word) return -EFAULT;
  if (*word != static_cast<uint32_t>(call.arguments[2])) return -EAGAIN;
  if (call.arguments[3] == 0)
    return end_program(process, fail("it waits in futex for another thread, and the image runs only one"));
  sleep_for(process, milliseconds, has_bitset);
  return -ETIMEDOUT;
}

constexpr CallHandler kWaitCalls[] = {
    {"nanosleep", serve_nanosleep},
    {"clock_nanosleep", serve_clock_nanosleep<TimeForm::Nano>},
    {"clock_nanosleep_time64", serve_clock_nanosleep<TimeForm::WideNano>},
    {"poll", serve_poll},
    {"ppoll", serve_wait<poll_descriptors, 2, TimeForm::Nano>},
    {"ppoll_time64", serve_wait<poll_descriptors, 2, TimeForm::WideNano>},
    {"select", serve_wait<select_descriptors, 4, TimeForm::Micro>, Width::Bits64},
    {"_newselect", serve_wait<select_descriptors, 4, TimeForm::Micro>},
    {"pselect6", serve_wait<select_descriptors, 4, TimeForm::Nano>},
    {"pselect6_time64", serve_wait<select_descriptors, 4, TimeForm::WideNano>},
    {"futex", serve_futex<TimeForm::Nano>},
    {"futex_time64", serve_futex<TimeForm::WideNano>},
};

}  // namespace

CallHandlers wait_calls() { return kWaitCalls; }

}  // namespace barecount
