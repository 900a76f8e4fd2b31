#include "kernel/core/study/fit.h"

#include <algorithm>

#include "kernel/core/results/summary.h"

namespace barecount {
namespace {

bool lies_between(const Point& point, const Point& low, const Point& high) {
  int64_t left = 0, right = 0;
  return !__builtin_mul_overflow(point.count - low.count, high.dose - low.dose, &left) &&
         !__builtin_mul_overflow(high.count - low.count, point.dose - low.dose, &right) && left == right;
}

// In thousandths, from `origin`.
Point mean_of(std::span<const Point> points, int64_t least_dose, int64_t most_dose, const Point& origin) {
  Point sum;
  int64_t members = 0;
  for (const Point& point : points) {
    if (point.dose < least_dose || point.dose > most_dose) continue;
    sum = {sum.dose + point.dose - origin.dose, sum.count + point.count - origin.count};
    ++members;
  }
  return {ratio(sum.dose, members).value, ratio(sum.count, members).value};
}

}  // namespace

std::optional<Line> fit_line(std::span<const Point> points) {
  if (points.empty()) return std::nullopt;
  const auto by_dose = [](const Point& a, const Point& b) { return a.dose < b.dose; };
  const Point low = *std::min_element(points.begin(), points.end(), by_dose);
  const Point high = *std::max_element(points.begin(), points.end(), by_dose);
  const auto is_inner = [&](const Point& point) { return point.dose != low.dose && point.dose != high.dose; };
  if (std::none_of(points.begin(), points.end(), is_inner)) return std::nullopt;

  Line line;
  line.least_dose = low.dose;
  line.most_dose = high.dose;
  line.exact = std::all_of(points.begin(), points.end(),
                           [&](const Point& point) { return lies_between(point, low, high); });
  line.flat = line.exact && low.count == high.count;
  const int64_t run = high.dose - low.dose, rise = high.count - low.count;
  if (line.exact) {
    line.slope = ratio(rise, run);
    // A slope too small to write must not read as exactly 0.
    line.exact = line.flat || line.slope.value != 0;
    if (rise % run == 0) line.intercept = low.count - rise / run * low.dose;
    return line;
  }
  const Point lower = mean_of(points, low.dose, low.dose + run / 3, low);
  const Point upper = mean_of(points, high.dose - run / 3, high.dose, low);
  line.slope = ratio(upper.count - lower.count, upper.dose - lower.dose);
  return line;
}

}  // namespace barecount
