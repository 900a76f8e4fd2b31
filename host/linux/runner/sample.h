// One sample: a program that waits at its first instruction, and all that is counted while it runs.
#pragma once

#include <optional>
#include <vector>

#include "host/linux/runner/gauges.h"
#include "host/linux/runner/regions.h"
#include "kernel/core/events/event.h"

namespace barecount::under_linux {

// Where a sample keeps one amount.
struct Column {
  Gauge source;
  bool is_hardware = false;
  size_t index = 0;
  std::optional<size_t> minus = {};
};

class Sampling {
 public:
  Sampling(const Launch& launch, uint32_t pmu_type)
      : width_(launch.subject.width), pmu_type_(pmu_type), tracee_(launch) {}

  pid_t task() const { return tracee_.id(); }
  std::optional<Column> add(const ResolvedEvent& event);
  std::optional<Column> add(const std::optional<Gauge>& gauge);

  // Throws NoRoom or RunError.
  std::vector<RegionTotals> run();
  int64_t amount(const Column& column, const RegionTotals& region) const;

 private:
  size_t index_of(uint64_t code);

  Width width_;
  uint32_t pmu_type_;
  Tracee tracee_;
  std::vector<uint64_t> codes_;
  std::vector<Gauge> gauges_;
};

}  // namespace barecount::under_linux
