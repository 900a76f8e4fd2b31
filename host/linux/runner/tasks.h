// The threads and processes of a traced program, and what wait reports of them. ptrace(2).
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>

namespace barecount::under_linux {

struct Task {
  pid_t id = 0, process = 0;
  // Linux uses an id again, and a thread that calls exec takes its process's. These stay, and start at 0.
  uint64_t serial = 0, process_serial = 0;
  bool is_exiting = false;  // It will run no more of the program's code.
};

using TasksById = std::map<pid_t, Task>;
// Called at a task's stop at exit, and again before it is reaped: /proc has it until then. `is_exiting` is
// false only in the first call.
using ExitObserver = std::function<void(const Task&)>;

struct TaskEvent {
  Task task;
  int status = 0;                       // As from waitpid.
  std::optional<int> exit_status = {};  // Likewise, if the task has exited or is about to.
};

// The caller may have no other children. Every function throws RunError.
class Tasks {
 public:
  explicit Tasks(ExitObserver on_exit) : on_exit_(std::move(on_exit)) {}
  Tasks(const Tasks&) = delete;
  // Kills those that are left.
  ~Tasks();

  // Traces that child, and all the tasks that it starts.
  void seize(pid_t child);
  // Waits until a task stops or ends. Nothing if a signal came first.
  std::optional<TaskEvent> next_event();

  bool are_all_exiting() const;
  const TasksById& by_id() const { return tasks_; }
  // For the tracer, so far.
  int64_t stops() const { return stops_; }

 private:
  bool collect(int wait_flags);
  void collect_stop(pid_t id);
  void collect_end(pid_t id);
  Task& find_or_add(pid_t id);
  void note_exit(Task& task);

  ExitObserver on_exit_;
  TasksById tasks_;
  std::deque<TaskEvent> events_;
  uint64_t next_serial_ = 0;
  int64_t stops_ = 0;
};

}  // namespace barecount::under_linux
