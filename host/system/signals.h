// Turns the signals that end a command into an exception, so that QEMU and temporary files go first.
#pragma once

namespace barecount {

struct Interrupted {
  int signal;
};

// From now on a signal that would end the process is only recorded, and a closed pipe gives EPIPE.
void catch_signals();

// Becomes readable once a signal has been recorded. -1 before catch_signals.
int signal_descriptor();

void throw_if_interrupted();

// While it lives, this thread does not take Ctrl-Z. The process stops once any thread does.
class SuspendBlocker {
 public:
  explicit SuspendBlocker(bool blocks);
  SuspendBlocker(const SuspendBlocker&) = delete;
  SuspendBlocker& operator=(const SuspendBlocker&) = delete;
  ~SuspendBlocker();

 private:
  bool blocks_;
};

// Ends the process as the signal would have, so that a calling shell stops too.
[[noreturn]] void die_of(int signal);

}  // namespace barecount
