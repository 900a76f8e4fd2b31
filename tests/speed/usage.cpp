#include "tests/speed/usage.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fstream>
#include <future>

#include "host/errors.h"

namespace barecount::speed {
namespace {

using namespace std::chrono_literals;

// Fields 14 to 17 of proc(5): its own time and that of the children that it has reaped.
double cpu_seconds(pid_t id) {
  std::ifstream stat{fmt::format("/proc/{}/stat", id)};
  std::string skipped;
  std::getline(stat, skipped, ')');
  for (int field = 3; field < 14; ++field) stat >> skipped;
  double ticks = 0, more = 0;
  for (int field = 14; field <= 17 && stat >> more; ++field) ticks += more;
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

// getrusage gives only the largest process, where QEMU would hide the command.
double resident_peaks(pid_t id) {
  double mebibytes = 0;
  std::ifstream status{fmt::format("/proc/{}/status", id)};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) mebibytes = std::stod(line.substr(6)) / 1024;
  }
  std::ifstream children{fmt::format("/proc/{0}/task/{0}/children", id)};
  for (pid_t child = 0; children >> child;) mebibytes += resident_peaks(child);
  return mebibytes;
}

Usage usage_of(const Words& command) {
  const auto deadline = Clock::now() + testing::kTimeLimit;
  double mebibytes = 0;
  Process process{{command}};
  while (Clock::now() < deadline && process.read(Clock::now() + 5ms) != "")
    mebibytes = std::max(mebibytes, resident_peaks(process.id()));
  const double seconds = cpu_seconds(process.id());
  if (process.end() != 0) throw RunError{shell_quoted(command) + " failed: " + process.errors()};
  return {seconds, mebibytes};
}

// A child inherits its thread's affinity.
void stay_on(int core) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(static_cast<size_t>(core), &only);
  if (sched_setaffinity(0, sizeof only, &only) != 0) throw RunError{"cannot keep a command on one core"};
}

struct CountDown {
  std::atomic<size_t>& count;
  ~CountDown() { --count; }
};

}  // namespace

std::vector<Usage> usage_side_by_side(const std::vector<Words>& commands) {
  const int core = sched_getcpu();
  std::atomic<size_t> unfinished = commands.size();
  const auto repeat = [&](const Words& command) {
    std::vector<Usage> runs;
    {
      const CountDown even_if_it_throws{unfinished};
      stay_on(core);
      runs.push_back(usage_of(command));
    }
    while (unfinished != 0) runs.push_back(usage_of(command));
    Usage mean{0, 0};
    for (const Usage& run : runs) {
      mean.cpu_seconds += run.cpu_seconds / static_cast<double>(runs.size());
      mean.mebibytes += run.mebibytes / static_cast<double>(runs.size());
    }
    return mean;
  };
  std::vector<std::future<Usage>> running(commands.size());
  std::ranges::transform(commands, running.begin(), [&](const Words& command) {
    return std::async(std::launch::async, repeat, command);
  });
  std::vector<Usage> usage(commands.size());
  std::ranges::transform(running, usage.begin(), &std::future<Usage>::get);
  return usage;
}

double seconds_until(std::string_view text, const Words& command) {
  const auto start = Clock::now(), deadline = start + testing::kTimeLimit;
  Process process{{command}};
  for (std::string output; output.find(text) == std::string::npos;) {
    const std::string more = process.read(deadline).value_or("");
    if (more.empty()) throw RunError{shell_quoted(command) + " ended too soon: " + process.errors()};
    output += more;
  }
  const std::chrono::duration<double> taken = Clock::now() - start;
  kill(process.id(), SIGTERM);  // So that barecount removes its temporary files.
  while (!process.read(deadline).value_or("").empty()) continue;
  return taken.count();
}

}  // namespace barecount::speed
