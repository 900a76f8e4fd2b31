// Linux's driver for a core's counters, as sysfs describes it, and how events must be handed to it.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "kernel/core/pmu/pmu.h"

namespace barecount::under_linux {

inline constexpr const char* kEventSources = "/sys/bus/event_source/devices";

struct LinuxDriver {
  uint32_t type = 0;  // For perf_event_open.
  std::string name;   // Empty on AMD.
  uint64_t known_bits = 0;
  std::set<std::string> fields = {};  // Such as umask and offcore_rsp.

  // Linux drops the bits of a raw code that it does not know, with no error, and counts what is left.
  Status accepts(uint64_t code) const;
  // Likewise, it ignores the value of a second register that it does not know.
  Status accepts(const SecondRegister& second) const;
};

// `core` is Linux's number.
std::optional<LinuxDriver> find_driver(const std::string& event_sources, unsigned core);

// Each code once, and those that fit the fewest counters first. Where Linux lacks a constraint, it gives out
// the lowest counters in this order, and those are the ones that constrained events need.
std::vector<uint64_t> opening_order(std::span<const Assignment> pass);

}  // namespace barecount::under_linux
