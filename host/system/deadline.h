// A time limit for another process. It does not run while that process is stopped or waits for a core.
// The Linux runner uses it too, and links none of this folder.
#pragma once

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <string>

#include "host/system/descriptor.h"

namespace barecount {

using Clock = std::chrono::steady_clock;

class Deadline {
 public:
  Deadline(pid_t process, Clock::duration limit) : process_(process) { restart(limit); }

  void restart(Clock::duration limit) {
    left_ = limit;
    checked_at_ = Clock::now();
    cpu_time_ = cpu_time();
  }

  // Charges the time since the last call, and returns what is left. A sleeping process pays all of it, and
  // any other its CPU time. `waited` is the longest that the caller meant to wait: beyond that, it was
  // stopped.
  Clock::duration charge(Clock::duration waited) {
    const Clock::duration elapsed = std::min(Clock::now() - checked_at_, waited);
    const bool sleeps = is_asleep(process_) && is_asleep(getpid());  // QEMU may wait for the model's thread.
    restart(left_ - (sleeps ? elapsed : std::min(elapsed, cpu_time() - cpu_time_)));
    return left_;
  }

 private:
  Clock::duration cpu_time() const {
    timespec time{};
    if (clockid_t clock = 0; clock_getcpuclockid(process_, &clock) == 0) clock_gettime(clock, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
  }

  // Whether each of its threads, but the caller, waits for an event. The state follows the name in brackets.
  static bool is_asleep(pid_t process) {
    const std::string path = "/proc/" + std::to_string(process) + "/task";
    const std::unique_ptr<DIR, int (*)(DIR*)> threads{opendir(path.c_str()), closedir};
    while (const dirent* thread = threads ? readdir(threads.get()) : nullptr) {
      const std::string name = thread->d_name;
      if (name.starts_with('.') || name == std::to_string(gettid())) continue;
      const Descriptor file{openat(dirfd(threads.get()), (name + "/stat").c_str(), O_RDONLY | O_CLOEXEC)};
      std::array<char, 64> start{};
      if (read(file.number(), start.data(), start.size()) <= 0) continue;
      const std::string_view line{start.data(), start.size()};
      if (std::string_view{"RDTt"}.find(line.at(line.rfind(')') + 2)) != std::string_view::npos) return false;
    }
    return true;
  }

  pid_t process_;
  Clock::duration left_{}, cpu_time_{};
  Clock::time_point checked_at_;
};

}  // namespace barecount
