// The calls that read the clock.
#include "kernel/core/world/time_forms.h"

namespace barecount {
namespace {

// Each reading is a millisecond after the last, so that a program which waits for the clock ends.
uint64_t read_milliseconds(const SystemCall& call, ProcessState& process) {
  process.note("it read the clock with ", system_call_name(call.abi, call.number),
               ": here it starts at a fixed time, and gains 1 ms a reading");
  return kClockStartMilliseconds + process.milliseconds++;
}

int64_t store_time(const SystemCall& call, ProcessState& process, Width width, uint64_t address,
                   uint64_t parts_of_a_second) {
  const uint64_t now = read_milliseconds(call, process);
  return store_words<2>(process.memory, width, address,
                        {now / 1000, now % 1000 * (parts_of_a_second / 1000)});
}

template <TimeForm kForm>
CallOutcome serve_clock_gettime(const SystemCall& call, ProcessState& process) {
  if (!is_clock(call.arguments[0])) return -EINVAL;
  return store_time(call, process, width_of_times(call, kForm), call.arguments[1], kNanoseconds);
}

template <TimeForm kForm>
CallOutcome serve_clock_getres(const SystemCall& call, ProcessState& process) {
  if (!is_clock(call.arguments[0])) return -EINVAL;
  if (call.arguments[1] == 0) return 0;
  return store_words<2>(process.memory, width_of_times(call, kForm), call.arguments[1],
                        {0, kNanoseconds / 1000});
}

CallOutcome serve_gettimeofday(const SystemCall& call, ProcessState& process) {
  if (call.arguments[1] != 0 && !process.memory.store_value(call.arguments[1], std::array<int32_t, 2>{}))
    return -EFAULT;
  return call.arguments[0] == 0 ? 0 : store_time(call, process, call.abi, call.arguments[0], kMicroseconds);
}

CallOutcome serve_time(const SystemCall& call, ProcessState& process) {
  const uint64_t seconds = read_milliseconds(call, process) / 1000;
  if (call.arguments[0] != 0 && store_words<1>(process.memory, call.abi, call.arguments[0], {seconds}) < 0)
    return -EFAULT;
  return static_cast<int64_t>(seconds);
}

// For these two, all the time since the start was spent in user mode.
CallOutcome serve_times(const SystemCall& call, ProcessState& process) {
  const uint64_t ticks = (read_milliseconds(call, process) - kClockStartMilliseconds) / 10;
  if (call.arguments[0] != 0 && store_words<4>(process.memory, call.abi, call.arguments[0], {ticks}) < 0)
    return -EFAULT;
  return static_cast<int64_t>(ticks & INT32_MAX);
}

CallOutcome serve_getrusage(const SystemCall& call, ProcessState& process) {
  const auto who = static_cast<int32_t>(call.arguments[0]);
  if (who < -1 || who > 1) return -EINVAL;
  const bool of_children = who == -1;
  const uint64_t used = of_children ? 0 : read_milliseconds(call, process) - kClockStartMilliseconds;
  return store_words<18>(process.memory, call.abi, call.arguments[1], {used / 1000, used % 1000 * 1000});
}

constexpr CallHandler kTimeCalls[] = {
    {"clock_gettime", serve_clock_gettime<TimeForm::Nano>},
    {"clock_gettime64", serve_clock_gettime<TimeForm::WideNano>},
    {"clock_getres", fixed_answer<serve_clock_getres<TimeForm::Nano>>},
    {"clock_getres_time64", fixed_answer<serve_clock_getres<TimeForm::WideNano>>},
    {"gettimeofday", serve_gettimeofday},
    {"time", serve_time},
    {"times", serve_times},
    {"getrusage", serve_getrusage},
};

}  // namespace

CallHandlers time_calls() { return kTimeCalls; }

}  // namespace barecount
