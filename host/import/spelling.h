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
  CoreType core_type = CoreType::Uniform;
  bool is_known = false;  // As one of perf's or PAPI's events.
  bool is_time = false;
};

Spelling read_spelling(std::string_view event);

}  // namespace barecount::import
