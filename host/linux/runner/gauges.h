// What Linux itself counts: its software events, and the doses beside a sample.
#pragma once

#include <sys/types.h>

#include <functional>

#include "host/linux/runner/tasks.h"
#include "kernel/core/base/result.h"
#include "kernel/core/events/event.h"

namespace barecount::under_linux {

struct Gauge {
  std::function<Result<int64_t>()> read;  // A running total.
  std::string_view how;
  Rings rings = Rings::Both;
  std::string_view unit = {};
  bool bound = false;  // It may hold more than what was asked for.
  // What the measurement itself adds: for the return from exec, and for each stop for the tracer.
  int64_t per_entry = 0, per_stop = 0;
  ExitObserver on_exit = {};  // If set, it must see each task exit.
};

// By perf's name.
bool is_software_event(std::string_view event);
// Counts the one task in `tasks`, and all that join it there. `tasks` must outlive the gauge. It comes from
// perf_event_open or, where that is refused, from what Linux keeps for each task.
Result<Gauge> software_gauge(std::string_view event, const TasksById& tasks);
// Every interrupt that the core takes, whatever it was running.
Result<Gauge> interrupt_gauge(unsigned cpu);
// Returns from system calls. Needs tracefs, and usually root.
Result<Gauge> system_call_gauge(pid_t task);

}  // namespace barecount::under_linux
