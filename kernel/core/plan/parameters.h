// Parameters: sizes in bundled benchmarks, written as "lines=300 seconds=2" or "none".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernel/core/base/result.h"

namespace barecount {

struct ParameterValue {
  std::string_view name;
  uint64_t value;
};

// Removes and returns the first one. Nothing at the end of the text.
std::optional<Result<ParameterValue>> take_parameter(std::string_view& text);
Status check_parameters(std::string_view text);
// The last value that is given for `name`.
std::optional<uint64_t> find_parameter(std::string_view text, std::string_view name);

// How long the smis study watches.
inline constexpr std::string_view kSecondsParameter = "seconds";
inline constexpr uint64_t kMaxWatchSeconds = 86'400;

}  // namespace barecount
