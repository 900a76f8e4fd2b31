// perf_event_open, for counting only.
#pragma once

#include <sys/types.h>

#include <map>
#include <span>
#include <vector>

#include "host/linux/system.h"
#include "host/system/descriptor.h"

namespace barecount::under_linux {

struct PerfEvent {
  uint32_t type = 0;
  uint64_t config = 0;
  bool with_kernel = false;
};

// Counts `task`, and the tasks that it starts, from now on. On failure it is closed, and errno is set.
Descriptor open_event(const PerfEvent& event, pid_t task);
Result<int64_t> read_event(const Descriptor& event);

// Hardware events that count together or not at all, and are never multiplexed.
class Group {
 public:
  // `config1` has the value of the second register, for each code that needs one.
  static Result<Group> open(uint32_t pmu_type, std::span<const uint64_t> codes, pid_t task,
                            const std::map<uint64_t, uint64_t>& config1 = {});
  Result<std::vector<int64_t>> read() const;

 private:
  std::vector<Descriptor> events_;
};

}  // namespace barecount::under_linux
