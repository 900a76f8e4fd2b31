#include "host/linux/runner/tasks.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "host/linux/system.h"

namespace barecount::under_linux {
namespace {

// Nothing if the task has been killed since it stopped.
std::optional<int> event_message(pid_t id) {
  unsigned long message = 0;
  if (ptrace(PTRACE_GETEVENTMSG, id, 0, &message) < 0) return std::nullopt;
  return static_cast<int>(message);
}

// A new task can end, and be reaped, before its parent has reported it.
bool is_still_traced(pid_t id) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(id), &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

bool is_thread_of(pid_t process, pid_t id) { return tgkill(process, id, 0) == 0 || errno == EPERM; }

}  // namespace

// A task that has stopped at its exit ignores SIGKILL, and must be continued.
Tasks::~Tasks() {
  for (const auto& [id, task] : tasks_) kill(task.process, SIGKILL);
  for (const auto& [id, task] : tasks_) ptrace(PTRACE_CONT, id, 0, 0);
  int status = 0;
  for (pid_t id = 0; (id = waitpid(-1, &status, __WALL)) > 0 || errno == EINTR;) {
    if (id < 0 || !WIFSTOPPED(status)) continue;
    kill(id, SIGKILL);
    ptrace(PTRACE_CONT, id, 0, 0);
  }
}

void Tasks::seize(pid_t child) {
  constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                            PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                            PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD;
  find_or_add(child);
  check_call(ptrace(PTRACE_SEIZE, child, 0, kOptions),
             "trace it, which a debugger, a container or kernel.yama.ptrace_scope may forbid");
}

// wait prefers the same task each time, so all that are ready are queued, or that one could starve the rest.
std::optional<TaskEvent> Tasks::next_event() {
  if (events_.empty() && collect(0)) {
    while (tasks_.size() > 1 && collect(WNOHANG)) continue;
  }
  if (events_.empty()) return std::nullopt;
  const TaskEvent event = events_.front();
  events_.pop_front();
  return event;
}

bool Tasks::are_all_exiting() const {
  return events_.empty() &&
         std::ranges::all_of(tasks_, [](const auto& each) { return each.second.is_exiting; });
}

bool Tasks::collect(int wait_flags) {
  siginfo_t info{};
  const int result = waitid(P_ALL, 0, &info, WEXITED | WNOWAIT | __WALL | wait_flags);
  if (result < 0 && errno == EINTR) return false;
  check_call(result, "wait for it");
  if (info.si_pid == 0) return false;
  info.si_code == CLD_TRAPPED ? collect_stop(info.si_pid) : collect_end(info.si_pid);
  return true;
}

void Tasks::collect_stop(pid_t id) {
  siginfo_t info{};
  if (waitid(P_PID, static_cast<id_t>(id), &info, WSTOPPED | WNOHANG | __WALL) < 0 || info.si_pid == 0)
    return;
  ++stops_;
  const int event = info.si_status >> 8;
  // ptrace also waits until the task has left its core, so that this context switch has been counted.
  const std::optional<int> message =
      event >= PTRACE_EVENT_FORK && event <= PTRACE_EVENT_EXIT ? event_message(id) : std::nullopt;
  if (event == PTRACE_EVENT_EXEC && message && *message != id) {
    // The first thread is gone with no report, and the one that called exec has its id.
    const Task caller = find_or_add(*message);
    std::erase_if(events_, [&](const TaskEvent& old) { return old.task.id == id; });
    tasks_.erase(*message);
    (tasks_[id] = caller).id = id;
  }
  Task& task = find_or_add(id);
  if (event <= PTRACE_EVENT_CLONE && message && is_still_traced(*message)) find_or_add(*message);
  const std::optional<int> exit_status = event == PTRACE_EVENT_EXIT ? message : std::nullopt;
  if (exit_status) note_exit(task);
  events_.push_back({task, W_STOPCODE(info.si_status), exit_status});
}

void Tasks::collect_end(pid_t id) {
  Task& task = find_or_add(id);
  note_exit(task);
  int status = 0;
  check_call(waitpid(id, &status, __WALL), "wait for it");
  events_.push_back({task, status, status});
  tasks_.erase(id);
}

Task& Tasks::find_or_add(pid_t id) {
  if (const auto known = tasks_.find(id); known != tasks_.end()) return known->second;
  const auto leads_it = [&](const auto& each) {
    return each.first == each.second.process && is_thread_of(each.first, id);
  };
  const auto leader = is_thread_of(id, id) ? tasks_.end() : std::ranges::find_if(tasks_, leads_it);
  const uint64_t serial = next_serial_++;
  return tasks_[id] = leader == tasks_.end() ? Task{id, id, serial, serial}
                                             : Task{id, leader->first, serial, leader->second.process_serial};
}

void Tasks::note_exit(Task& task) {
  if (on_exit_) on_exit_(task);
  task.is_exiting = true;
}

}  // namespace barecount::under_linux
