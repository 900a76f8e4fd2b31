// The clock, and the calls that wait. A wait takes no time, and moves the clock on.
#include "kernel/core/world/calls.h"

namespace barecount {
namespace {

constexpr uint64_t kNanoseconds = 1'000'000'000, kMicroseconds = 1'000'000;

// i386 has a second form of each call, with the structures of x86-64.
template <CallOutcome (*kServe)(const SystemCall&, ProcessState&)>
CallOutcome with_64_bit_times(const SystemCall& call, ProcessState& process) {
  return kServe({Width::Bits64, call.number, call.arguments}, process);
}

// Each reading is a millisecond after the last, so that a program which waits for the clock ends.
uint64_t read_milliseconds(ProcessState& process) {
  process.note("it read the clock, which here starts at a fixed time and gains 1 ms a reading");
  return kClockStartSeconds * 1000 + process.milliseconds++;
}

int64_t store_time(ProcessState& process, Width abi, uint64_t address, uint64_t parts_of_a_second) {
  const uint64_t now = read_milliseconds(process);
  return store_words<2>(process.memory, abi, address, {now / 1000, now % 1000 * (parts_of_a_second / 1000)});
}

int64_t sleep_for(ProcessState& process, Width abi, uint64_t address, uint64_t parts_of_a_second,
                  bool is_deadline = false) {
  const auto time = fetch_words<2>(process.memory, abi, address);
  if (!time) return -EFAULT;
  const auto [seconds, parts] = *time;
  if (parts >= parts_of_a_second || seconds > uint64_t{INT64_MAX}) return -EINVAL;
  const uint64_t milliseconds = std::min<uint64_t>(seconds, UINT32_MAX) * 1000 +
                                (parts * 1000 + parts_of_a_second - 1) / parts_of_a_second;
  const uint64_t now = is_deadline ? kClockStartSeconds * 1000 + process.milliseconds : 0;
  if (milliseconds > now) process.milliseconds += milliseconds - now;
  return 0;
}

CallOutcome serve_clock_gettime(const SystemCall& call, ProcessState& process) {
  return store_time(process, call.abi, call.arguments[1], kNanoseconds);
}

CallOutcome serve_clock_getres(const SystemCall& call, ProcessState& process) {
  return call.arguments[1] == 0
             ? 0
             : store_words<2>(process.memory, call.abi, call.arguments[1], {0, kNanoseconds / 1000});
}

CallOutcome serve_gettimeofday(const SystemCall& call, ProcessState& process) {
  if (call.arguments[1] != 0 && !process.memory.store_value(call.arguments[1], std::array<int32_t, 2>{}))
    return -EFAULT;
  return call.arguments[0] == 0 ? 0 : store_time(process, call.abi, call.arguments[0], kMicroseconds);
}

CallOutcome serve_time(const SystemCall& call, ProcessState& process) {
  const uint64_t seconds = read_milliseconds(process) / 1000;
  if (call.arguments[0] != 0 && store_words<1>(process.memory, call.abi, call.arguments[0], {seconds}) < 0)
    return -EFAULT;
  return static_cast<int64_t>(seconds);
}

// For these two, all the time since the start was spent in user mode.
CallOutcome serve_times(const SystemCall& call, ProcessState& process) {
  const uint64_t ticks = (read_milliseconds(process) - kClockStartSeconds * 1000) / 10;
  if (call.arguments[0] != 0 && store_words<4>(process.memory, call.abi, call.arguments[0], {ticks}) < 0)
    return -EFAULT;
  return static_cast<int64_t>(ticks & INT32_MAX);
}

CallOutcome serve_getrusage(const SystemCall& call, ProcessState& process) {
  const bool of_children = static_cast<int32_t>(call.arguments[0]) == -1;
  const uint64_t used = of_children ? 0 : read_milliseconds(process) - kClockStartSeconds * 1000;
  return store_words<18>(process.memory, call.abi, call.arguments[1], {used / 1000, used % 1000 * 1000});
}

CallOutcome serve_nanosleep(const SystemCall& call, ProcessState& process) {
  return sleep_for(process, call.abi, call.arguments[0], kNanoseconds);
}

CallOutcome serve_clock_nanosleep(const SystemCall& call, ProcessState& process) {
  constexpr uint32_t kAbsoluteTime = 1;
  return sleep_for(process, call.abi, call.arguments[2], kNanoseconds,
                   (call.arguments[1] & kAbsoluteTime) != 0);
}

CallOutcome waits_for_ever(ProcessState& process) {
  return end_program(process, fail("it waits for an event that nothing here can raise"));
}

// Every file is always ready. Returns how many have an event.
int64_t poll_descriptors(ProcessState& process, uint64_t address, uint64_t count) {
  struct Request {
    int32_t descriptor;
    uint16_t wanted, found;
  };
  constexpr uint16_t kReadableOrWritable = 0x145, kNotOpen = 0x20;
  if (count > kMaxDescriptors) return -EINVAL;
  int64_t ready = 0;
  for (; count-- > 0; address += sizeof(Request)) {
    auto request = process.memory.fetch<Request>(address);
    if (!request) return -EFAULT;
    const bool is_open = process.descriptors[static_cast<uint32_t>(request->descriptor)] != nullptr;
    request->found = is_open ? request->wanted & kReadableOrWritable : request->descriptor < 0 ? 0 : kNotOpen;
    if (!process.memory.store_value(address, *request)) return -EFAULT;
    ready += request->found != 0 ? 1 : 0;
  }
  return ready;
}

CallOutcome serve_poll(const SystemCall& call, ProcessState& process) {
  if (const int64_t ready =
          poll_descriptors(process, call.arguments[0], static_cast<uint32_t>(call.arguments[1])))
    return ready;
  const auto milliseconds = static_cast<int32_t>(call.arguments[2]);
  if (milliseconds < 0) return waits_for_ever(process);
  process.milliseconds += static_cast<uint64_t>(milliseconds);
  return 0;
}

CallOutcome serve_ppoll(const SystemCall& call, ProcessState& process) {
  if (const int64_t ready =
          poll_descriptors(process, call.arguments[0], static_cast<uint32_t>(call.arguments[1])))
    return ready;
  return call.arguments[2] == 0 ? waits_for_ever(process)
                                : sleep_for(process, call.abi, call.arguments[2], kNanoseconds);
}

// The sets to read and to write stay as they are, and that of exceptions is cleared.
template <uint64_t kPartsOfASecond>
CallOutcome serve_select(const SystemCall& call, ProcessState& process) {
  constexpr size_t kExceptions = 3;
  const auto count = std::min(static_cast<uint32_t>(call.arguments[0]), kMaxDescriptors);
  int64_t ready = 0;
  for (size_t set = 1; set <= kExceptions; ++set) {
    for (uint32_t descriptor = 0; call.arguments[set] != 0 && descriptor < count; ++descriptor) {
      const uint64_t address = call.arguments[set] + descriptor / 8;
      const auto bits = process.memory.fetch<uint8_t>(address);
      if (!bits || (set == kExceptions && !process.memory.store_value(address, uint8_t{0}))) return -EFAULT;
      if (set == kExceptions || !(*bits >> descriptor % 8 & 1)) continue;
      if (!process.descriptors[descriptor]) return -EBADF;
      ++ready;
    }
  }
  if (ready != 0) return ready;
  return call.arguments[4] == 0 ? waits_for_ever(process)
                                : sleep_for(process, call.abi, call.arguments[4], kPartsOfASecond);
}

// The C library wakes waiters even in a program with one thread, and aborts if that fails.
CallOutcome serve_futex(const SystemCall& call, ProcessState& process, Width width_of_times) {
  constexpr uint32_t kOperation = 0x7F, kWait = 0, kWake = 1, kWaitBitset = 9, kWakeBitset = 10;
  const uint32_t operation = call.arguments[1] & kOperation;
  if (operation == kWake || operation == kWakeBitset) return 0;
  if (operation != kWait && operation != kWaitBitset) return refuse_call(call, process);
  const auto word = process.memory.fetch<uint32_t>(call.arguments[0]);
  if (!word) return -EFAULT;
  if (*word != static_cast<uint32_t>(call.arguments[2])) return -EAGAIN;
  if (call.arguments[3] == 0)
    return end_program(process, fail("it waits in futex for another thread, and the image runs only one"));
  const int64_t error =
      sleep_for(process, width_of_times, call.arguments[3], kNanoseconds, operation == kWaitBitset);
  return error < 0 ? error : -ETIMEDOUT;
}

constexpr CallHandler kTimeCalls[] = {
    {"clock_gettime", serve_clock_gettime},
    {"clock_gettime64", with_64_bit_times<serve_clock_gettime>},
    {"clock_getres", serve_clock_getres},
    {"clock_getres_time64", with_64_bit_times<serve_clock_getres>},
    {"gettimeofday", serve_gettimeofday},
    {"time", serve_time},
    {"times", serve_times},
    {"getrusage", serve_getrusage},
    {"nanosleep", serve_nanosleep},
    {"clock_nanosleep", serve_clock_nanosleep},
    {"clock_nanosleep_time64", with_64_bit_times<serve_clock_nanosleep>},
    {"poll", serve_poll},
    {"ppoll", serve_ppoll},
    {"ppoll_time64", with_64_bit_times<serve_ppoll>},
    {"select", serve_select<kMicroseconds>, Width::Bits64},
    {"_newselect", serve_select<kMicroseconds>},
    {"pselect6", serve_select<kNanoseconds>},
    {"pselect6_time64", with_64_bit_times<serve_select<kNanoseconds>>},
    {"futex",
     [](const SystemCall& call, ProcessState& process) { return serve_futex(call, process, call.abi); }},
    {"futex_time64",
     [](const SystemCall& call, ProcessState& process) { return serve_futex(call, process, Width::Bits64); }},
};

}  // namespace

CallHandlers time_calls() { return kTimeCalls; }

}  // namespace barecount
