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

// In pixels.
inline constexpr double kWidePlot = 520, kSmallPlot = 260;

// The series side by side, on one axis.
std::string histogram_plot(const std::vector<SampleSeries>& series, double plot_width = kWidePlot);
// The effect's points, and its line. It must have both.
std::string dose_plot(const EffectRecord& effect, std::string_view cause);

}  // namespace barecount
