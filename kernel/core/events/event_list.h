// Event lists: the check of their syntax, and their expansion for one core.
#pragma once

#include <span>
#include <string_view>

#include "kernel/core/base/arena.h"
#include "kernel/core/events/core_events.h"

namespace barecount {

// Checks each item as far as that is possible without knowing the CPU.
Status check_event_list(std::string_view list);

// The items of these lists, each once, with `all`, patterns and ranges replaced by the events that they stand
// for. A pattern that matches nothing stays, and does not resolve. `events` is null where there is no PMU.
Result<std::span<const std::string_view>> expand_event_lists(std::span<const std::string_view> lists,
                                                             const CoreEvents* events, Arena& arena);

// `*` stands for any letters and `?` for one, and `all` matches every name.
bool matches_pattern(std::string_view pattern, std::string_view name);

}  // namespace barecount
