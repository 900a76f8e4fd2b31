// The figures that both one machine's page and a comparison have, as inline SVG.
#pragma once

#include <string>
#include <vector>

#include "kernel/core/results/records.h"

namespace barecount {

struct SampleSeries {
  Integers samples;  // Not empty.
  std::string_view style;
};

// The series side by side, on one axis.
std::string histogram_plot(const std::vector<SampleSeries>& series);
// The effect's points, and its line. It must have both.
std::string dose_plot(const EffectRecord& effect, std::string_view cause);

}  // namespace barecount
