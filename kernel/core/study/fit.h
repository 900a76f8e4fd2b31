// A straight line through counts at several doses, in integers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "kernel/core/base/text.h"

namespace barecount {

struct Point {
  int64_t dose = 0, count = 0;
};

struct Line {
  Thousandths slope{0};
  bool exact = false;  // Every point lies on it.
  bool flat = false;   // Every count is the same.
  int64_t least_dose = 0, most_dose = 0;
  std::optional<int64_t> intercept;  // The count at dose 0, where the line is exact and that is whole.
};

// Nothing with fewer than three different doses. Where the points scatter, the slope is that between the
// means of the lowest and the highest third of the range of doses.
std::optional<Line> fit_line(std::span<const Point> points);

}  // namespace barecount
