#include "host/linux/runner/output_pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include <csignal>

namespace barecount::under_linux {
namespace {

constexpr size_t kPipeBytes = size_t{1} << 20;  // The default of fs.pipe-max-size.

}  // namespace

OutputPipe::OutputPipe(Transcript* transcript) {
  // A large pipe seldom makes the program wait.
  fcntl(output_.writer.number(), F_SETPIPE_SZ, kPipeBytes);
  reader_ = std::jthread{[this, transcript] { drain(transcript); }};
}

void OutputPipe::drain(Transcript* transcript) const {
  // The alarm must interrupt the tracer's wait.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  // On a shared core, a thread with this policy does not preempt the program when a write wakes it.
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);

  static std::array<char, kPipeBytes> buffer;
  std::array<pollfd, 2> watched{{{stop_.reader.number(), POLLIN, 0}, {output_.reader.number(), POLLIN, 0}}};
  const auto& [stop, output] = watched;
  while (stop.revents == 0) {
    if (poll(watched.data(), watched.size(), -1) < 0 || output.revents == 0) continue;
    const ssize_t size = read(output.fd, buffer.data(), buffer.size());
    if (!transcript || size <= 0) continue;
    const std::string_view bytes{buffer.data(), static_cast<size_t>(size)};
    transcript->output.write(bytes.substr(0, kMaxOutputBytes - transcript->output.view().size()));
    transcript->output_bytes += bytes.size();
  }
}

}  // namespace barecount::under_linux
