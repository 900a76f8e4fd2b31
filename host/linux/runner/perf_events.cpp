#include "host/linux/runner/perf_events.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <cstring>
#include <thread>

namespace barecount::under_linux {
namespace {

perf_event_attr attributes_of(const PerfEvent& event) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.exclude_kernel = !event.with_kernel;
  attributes.inherit = true;
  return attributes;
}

Descriptor open_with(const perf_event_attr& attributes, pid_t task, int leader) {
  return Descriptor{
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, task, -1, leader, PERF_FLAG_FD_CLOEXEC))};
}

}  // namespace

Descriptor open_event(const PerfEvent& event, pid_t task) {
  return open_with(attributes_of(event), task, -1);
}

Result<int64_t> read_event(const Descriptor& event) {
  int64_t count = 0;
  if (read(event.number(), &count, sizeof count) < 0)
    return fail("cannot read an event: ", std::strerror(errno));
  return count;
}

Result<Group> Group::open(uint32_t pmu_type, std::span<const uint64_t> codes, pid_t task,
                          const std::map<uint64_t, uint64_t>& config1) {
  Group group;
  for (const uint64_t code : codes) {
    perf_event_attr attributes = attributes_of({pmu_type, code});
    if (config1.contains(code)) attributes.config1 = config1.at(code);
    attributes.pinned = group.events_.empty();
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    Descriptor event = open_with(attributes, task, attributes.pinned ? -1 : group.events_.front().number());
    if (!event.is_open()) return fail("Linux refuses code ", Hex{code}, ": ", std::strerror(errno));
    group.events_.push_back(std::move(event));
  }
  return group;
}

Result<std::vector<int64_t>> Group::read() const {
  if (events_.empty()) return std::vector<int64_t>{};
  constexpr size_t kEnabled = 1, kRunning = 2, kFirstCount = 3;
  std::vector<int64_t> words(kFirstCount + events_.size());
  const auto read_words = [&] {
    return ::read(events_.front().number(), words.data(), words.size() * sizeof(int64_t));
  };
  ssize_t size = read_words();
  // ECHILD: a task that is exiting has only a part of its copy of the group. It may need our core to finish.
  // __perf_read_group_add in kernel/events/core.c.
  constexpr unsigned kMostTries = 10'000;
  for (unsigned tries = 1; size < 0 && errno == ECHILD && tries < kMostTries; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    size = read_words();
  }
  if (size < 0) return fail("cannot read the counters: ", std::strerror(errno));
  // A pinned group that once found no room reads as the end of a file.
  if (size == 0 || words[kEnabled] != words[kRunning])
    return fail("Linux had no counter free for it: stop other users of perf, and set kernel.nmi_watchdog=0");
  return std::vector<int64_t>{words.begin() + kFirstCount, words.end()};
}

}  // namespace barecount::under_linux
