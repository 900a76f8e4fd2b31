// The files of /proc: Linux, Documentation/filesystems/proc.rst.
#include "host/linux/runner/gauges.h"

#include <linux/perf_event.h>

#include <chrono>
#include <ctime>
#include <memory>
#include <utility>

#include "host/linux/runner/perf_events.h"

namespace barecount::under_linux {
namespace {

using Reading = std::optional<uint64_t>;

Reading sum(Reading left, Reading right) { return left && right ? Reading{*left + *right} : std::nullopt; }

Reading word_at(std::string_view text, size_t index) {
  while (index-- > 0) next_word(text);
  return parse_digits(next_word(text), 10);
}

// Fields count from 1, and the second is a name that may hold anything.
Reading stat_field(std::string_view text, size_t field) {
  return word_at(text.substr(text.rfind(')') + 1), field - 3);
}

// The files directly in /proc/PID mix figures of the first thread with those of the process.
std::string task_file(const Task& task, std::string_view name) {
  return proc_has_our_ids() ? file_text(as_string("/proc/", task.process, "/task/", task.id, '/', name)) : "";
}

Reading minor_faults(const Task& task) { return stat_field(task_file(task, "stat"), 10); }
Reading major_faults(const Task& task) { return stat_field(task_file(task, "stat"), 12); }
Reading all_faults(const Task& task) { return sum(minor_faults(task), major_faults(task)); }
Reading migrations(const Task& task) { return number_after(task_file(task, "sched"), "\nse.nr_migrations"); }
Reading run_time(const Task& task) { return word_at(task_file(task, "schedstat"), 0); }
Reading switches(const Task& task) {
  const std::string status = task_file(task, "status");
  return sum(number_after(status, "\nvoluntary_ctxt_switches"),
             number_after(status, "\nnonvoluntary_ctxt_switches"));
}

// /proc/PID/stat rounds these times down to 10 ms, which would lose all of many short processes. The clocks
// are CPUCLOCK_PROF and CPUCLOCK_VIRT, and their ids come from make_process_cpuclock in linux/posix-timers.h.
enum class CpuClock : uint8_t { UserAndSystem, User };

Reading process_time(const Task& task, CpuClock clock) {
  timespec time{};
  if (clock_gettime(~task.process * 8 + static_cast<int>(clock), &time) != 0) return std::nullopt;
  return static_cast<uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

Reading user_time(const Task& task) { return process_time(task, CpuClock::User); }
Reading system_time(const Task& task) {
  // In this order, a tick between the two cannot make the difference negative.
  const Reading user = user_time(task), both = process_time(task, CpuClock::UserAndSystem);
  return user && both ? Reading{*both - *user} : std::nullopt;
}

enum class Kind : uint8_t { UserMode, Scheduler, Time, TimeOfProcess };

struct Software {
  std::string_view name, alias;
  Kind kind;
  std::optional<uint64_t> config;
  std::string_view how;  // Of `read`.
  Reading (*read)(const Task&);
};

constexpr std::string_view kDuration = "duration_time", kCpuClocks = "each process's CPU clock";
constexpr Software kSoftware[] = {
    {"page-faults", "faults", Kind::UserMode, PERF_COUNT_SW_PAGE_FAULTS, "/proc/PID/stat", all_faults},
    {"minor-faults", "", Kind::UserMode, PERF_COUNT_SW_PAGE_FAULTS_MIN, "/proc/PID/stat", minor_faults},
    {"major-faults", "", Kind::UserMode, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "/proc/PID/stat", major_faults},
    {"alignment-faults", "", Kind::UserMode, PERF_COUNT_SW_ALIGNMENT_FAULTS, "", nullptr},
    {"emulation-faults", "", Kind::UserMode, PERF_COUNT_SW_EMULATION_FAULTS, "", nullptr},
    {"context-switches", "cs", Kind::Scheduler, PERF_COUNT_SW_CONTEXT_SWITCHES, "/proc/PID/status", switches},
    {"cpu-migrations", "migrations", Kind::Scheduler, PERF_COUNT_SW_CPU_MIGRATIONS, "/proc/PID/sched",
     migrations},
    {"task-clock", "", Kind::Time, PERF_COUNT_SW_TASK_CLOCK, "/proc/PID/schedstat", run_time},
    {"cpu-clock", "", Kind::Time, PERF_COUNT_SW_CPU_CLOCK, "/proc/PID/schedstat", run_time},
    {"user_time", "", Kind::TimeOfProcess, std::nullopt, kCpuClocks, user_time},
    {"system_time", "", Kind::TimeOfProcess, std::nullopt, kCpuClocks, system_time},
};

// Adds up a figure that Linux keeps for each task or process, and forgets when that one is reaped.
class SumOverTasks {
 public:
  SumOverTasks(const Software& event, const TasksById& tasks) : event_(event), tasks_(tasks) {}

  void update(const Task& task) {
    // perf does not count the switch away from a task that has ended.
    if (task.is_exiting && event_.kind == Kind::Scheduler) return;
    const Reading reading = event_.read(task);
    if (!reading) {
      is_incomplete_ = true;
      return;
    }
    const auto now = static_cast<int64_t>(*reading);
    total_ += now - std::exchange(
                        last_[event_.kind == Kind::TimeOfProcess ? task.process_serial : task.serial], now);
  }

  Result<int64_t> total() {
    for (const auto& [id, task] : tasks_) {
      if (!task.is_exiting) update(task);
    }
    if (is_incomplete_) return fail("cannot read ", event_.how, " for each of its threads and processes");
    return total_;
  }

 private:
  const Software& event_;
  const TasksById& tasks_;
  std::map<uint64_t, int64_t> last_;
  int64_t total_ = 0;
  bool is_incomplete_ = false;
};

Failure refused() { return fail("perf_event_open refuses it, and /proc does not have it"); }

Result<Gauge> from_perf(const PerfEvent& event, pid_t task, std::string_view how) {
  const auto descriptor = std::make_shared<Descriptor>(open_event(event, task));
  if (!descriptor->is_open()) return refused();
  return Gauge{[descriptor] { return read_event(*descriptor); }, how};
}

Result<Gauge> from_each_task(const Software& event, const TasksById& tasks) {
  if (!event.read || !event.read(tasks.begin()->second)) return refused();
  const auto all = std::make_shared<SumOverTasks>(event, tasks);
  return Gauge{.read = [all] { return all->total(); },
               .how = event.how,
               .on_exit = [all](const Task& task) { all->update(task); }};
}

Result<Gauge> open_gauge(const Software& event, const TasksById& tasks) {
  // The scheduler's events happen in ring 0, so in user mode they would always read 0.
  const bool with_kernel = event.kind == Kind::Scheduler;
  const Result<Gauge> counted = event.config ? from_perf({PERF_TYPE_SOFTWARE, *event.config, with_kernel},
                                                         tasks.begin()->first, "Linux's software event")
                                             : refused();
  Gauge gauge = counted.ok() ? counted.value() : TRY(from_each_task(event, tasks));
  if (counted.ok() && event.kind == Kind::UserMode) gauge.rings = Rings::User;
  // /proc adds the faults that system calls take on the program's behalf.
  gauge.bound = !counted.ok() && event.kind == Kind::UserMode;
  if (event.kind == Kind::Time || event.kind == Kind::TimeOfProcess) gauge.unit = "ns";
  if (event.read == switches) gauge.per_stop = 1;
  return gauge;
}

const Software* find_software(std::string_view name) {
  const Software* const found = std::ranges::find_if(kSoftware, [&](const Software& known) {
    return equal_ignoring_case(name, known.name) || (!name.empty() && equal_ignoring_case(name, known.alias));
  });
  return found == std::end(kSoftware) ? nullptr : found;
}

// The heading names the online cores. ERR and MIS are not given by core.
Reading interrupts_of(unsigned cpu, std::string_view table) {
  std::string_view heading = take_until(table, "\n");
  size_t column = 1;
  for (const std::string name = as_string("CPU", cpu); next_word(heading) != name; ++column) {
    if (heading.empty()) return std::nullopt;
  }
  uint64_t total = 0;
  while (!table.empty()) {
    const std::string_view row = trim(take_until(table, "\n"));
    if (!row.starts_with("ERR:") && !row.starts_with("MIS:")) total += word_at(row, column).value_or(0);
  }
  return total;
}

}  // namespace

bool is_software_event(std::string_view event) {
  const std::string_view name = take_until(event, ":");
  return find_software(name) != nullptr || equal_ignoring_case(name, kDuration);
}

Result<Gauge> software_gauge(std::string_view event, const TasksById& tasks) {
  if (const Software* const known = find_software(take_until(event, ":"))) return open_gauge(*known, tasks);
  const auto now = [] {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
  };
  return Gauge{.read = now, .how = "the monotonic clock", .unit = "ns"};
}

Result<Gauge> interrupt_gauge(unsigned cpu) {
  static constexpr const char* kFile = "/proc/interrupts";
  const auto read = [cpu]() -> Result<int64_t> {
    const Reading reading = interrupts_of(cpu, file_text(kFile));
    if (!reading) return fail("cannot read ", kFile);
    return static_cast<int64_t>(*reading);
  };
  TRY(read());
  return Gauge{.read = read, .how = kFile, .bound = true};
}

Result<Gauge> system_call_gauge(pid_t task) {
  static const Reading id = parse_number(file_line("/sys/kernel/tracing/events/raw_syscalls/sys_exit/id"));
  if (!id) return refused();
  const PerfEvent event{PERF_TYPE_TRACEPOINT, *id, true};
  // Closing a tracepoint's last event waits for every core, so one stays open.
  static const Descriptor keeper = open_event(event, 0);
  Gauge gauge = TRY(from_perf(event, task, "the tracepoint raw_syscalls:sys_exit"));
  gauge.per_entry = 1;
  return gauge;
}

}  // namespace barecount::under_linux
