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

// Ends the process as the signal would have, so that a calling shell stops too.
[[noreturn]] void die_of(int signal);

}  // namespace barecount
