// The files of /proc: Linux, Documentation/filesystems/proc.rst.
#include "host/linux/runner/gauges.h"

#include <linux/perf_event.h>

#include <chrono>
#include <memory>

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

Reading minor_faults(std::string_view stat) { return stat_field(stat, 10); }
Reading major_faults(std::string_view stat) { return stat_field(stat, 12); }
Reading all_faults(std::string_view stat) { return sum(minor_faults(stat), major_faults(stat)); }
Reading migrations(std::string_view sched) { return number_after(sched, "\nse.nr_migrations"); }
Reading run_time(std::string_view schedstat) { return word_at(schedstat, 0); }
Reading switches(std::string_view status) {
  return sum(number_after(status, "\nvoluntary_ctxt_switches"),
             number_after(status, "\nnonvoluntary_ctxt_switches"));
}

template <size_t kField>
Reading ticks_as_nanoseconds(std::string_view stat) {
  constexpr uint64_t kTick = 10'000'000;  // USER_HZ is 100 on x86.
  const Reading ticks = stat_field(stat, kField);
  return ticks ? Reading{*ticks * kTick} : std::nullopt;
}

enum class Kind : uint8_t { UserMode, Scheduler, Time };

struct Software {
  std::string_view name, alias;
  Kind kind;
  std::optional<uint64_t> config;
  std::string_view file;
  Reading (*parse)(std::string_view);
};

constexpr std::string_view kDuration = "duration_time", kOfTask = "/proc/PID/";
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
    {"user_time", "", Kind::Time, std::nullopt, "/proc/PID/stat", ticks_as_nanoseconds<14>},
    {"system_time", "", Kind::Time, std::nullopt, "/proc/PID/stat", ticks_as_nanoseconds<15>},
};

Failure refused() { return fail("perf_event_open refuses it, and /proc does not have it"); }

Result<Gauge> from_perf(const PerfEvent& event, pid_t task, std::string_view how) {
  const auto descriptor = std::make_shared<Descriptor>(open_event(event, task));
  if (!descriptor->is_open()) return refused();
  return Gauge{[descriptor] { return read_event(*descriptor); }, how};
}

Result<Gauge> from_file(const std::string& path, const std::function<Reading(std::string_view)>& parse,
                        std::string_view how) {
  if (!parse(file_text(path))) return refused();
  const auto read = [path, parse]() -> Result<int64_t> {
    const Reading reading = parse(file_text(path));
    if (!reading) return fail("cannot read ", path);
    return static_cast<int64_t>(*reading);
  };
  return Gauge{read, how};
}

Result<Gauge> open_gauge(const Software& event, pid_t task) {
  // The scheduler's events happen in ring 0, so in user mode they would always read 0.
  const bool with_kernel = event.kind == Kind::Scheduler;
  const Result<Gauge> counted = event.config ? from_perf({PERF_TYPE_SOFTWARE, *event.config, with_kernel},
                                                         task, "Linux's software event")
                                             : refused();
  if (!counted.ok() && !event.parse) return refused();
  Gauge gauge = counted.ok()
                    ? counted.value()
                    : TRY(from_file(as_string("/proc/", task, '/', event.file.substr(kOfTask.size())),
                                    event.parse, event.file));
  if (counted.ok() && event.kind == Kind::UserMode) gauge.rings = Rings::User;
  // /proc adds the faults that system calls take on the program's behalf.
  gauge.bound = !counted.ok() && event.kind == Kind::UserMode;
  if (event.kind == Kind::Time) gauge.unit = "ns";
  if (event.parse == switches) gauge.per_stop = 1;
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

Result<Gauge> software_gauge(std::string_view event, pid_t task) {
  if (const Software* const known = find_software(take_until(event, ":"))) return open_gauge(*known, task);
  const auto now = [] {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
  };
  return Gauge{.read = now, .how = "the monotonic clock", .unit = "ns"};
}

Result<Gauge> interrupt_gauge(unsigned cpu) {
  constexpr const char* kFile = "/proc/interrupts";
  Gauge gauge = TRY(from_file(
      kFile, [cpu](std::string_view table) { return interrupts_of(cpu, table); }, kFile));
  gauge.bound = true;
  return gauge;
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
