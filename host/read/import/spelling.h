// What an event's name says in another tool's output, where any modifier or PMU may appear.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernel/core/results/names.h"

namespace barecount::import {

struct Spelling {
  std::string name{};  // In lower case, without its PMU and modifiers; one name for each alias.
  std::optional<Portable> meaning{};
  std::optional<uint64_t> code{};  // Without ring, interrupt and enable bits.
  std::optional<Rings> rings{};    // Nothing where no modifier says.
  std::string_view scope{};        // ":h" or ":G" where only a hypervisor's or a guest's work counts.
  CoreType core_type = CoreType::Uniform;
  bool is_known = false;  // As one of perf's or PAPI's events.
  bool is_time = false;

  bool is_clock() const { return name == "task-clock" || name == "cpu-clock"; }
};

Spelling read_spelling(std::string_view event);

}  // namespace barecount::import
