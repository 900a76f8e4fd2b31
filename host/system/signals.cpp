#include "host/system/signals.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <set>

namespace barecount {
namespace {

std::atomic<int> pending_signal = 0;
int wakeup_event = -1;

// After a real fault, returning repeats the instruction, so the default action must then end the process.
void record_signal(int signal, siginfo_t* origin, void* /*context*/) {
  const bool is_fault = signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
  if (is_fault && origin->si_code > 0) std::signal(signal, SIG_DFL);
  pending_signal = signal;
  eventfd_write(wakeup_event, 1);
}

void mask_suspend(int how) {
  sigset_t suspend;
  sigemptyset(&suspend);
  sigaddset(&suspend, SIGTSTP);
  pthread_sigmask(how, &suspend, nullptr);
}

}  // namespace

void catch_signals() {
  wakeup_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, a child's status would be lost.
  const std::set<int> not_fatal{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
  struct sigaction action {
  }, before{};
  action.sa_sigaction = record_signal;
  action.sa_flags = SA_SIGINFO;  // No SA_RESTART: a blocked read or write must return.
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    // One that is ignored, as under nohup, stays so.
    const bool is_default = sigaction(signal, nullptr, &before) == 0 && before.sa_handler == SIG_DFL;
    if (signal == SIGINT || signal == SIGTERM || (is_default && !not_fatal.contains(signal)))
      sigaction(signal, &action, nullptr);
  }
}

int signal_descriptor() { return wakeup_event; }

void throw_if_interrupted() {
  if (pending_signal != 0) throw Interrupted{pending_signal};
}

SuspendBlocker::SuspendBlocker(bool blocks) : blocks_(blocks) {
  if (blocks_) mask_suspend(SIG_BLOCK);
}

SuspendBlocker::~SuspendBlocker() {
  if (blocks_) mask_suspend(SIG_UNBLOCK);
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  _exit(128 + signal);
}

}  // namespace barecount
