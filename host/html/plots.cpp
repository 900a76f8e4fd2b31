#include "host/html/plots.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/html/svg.h"
#include "host/system/terminal.h"

namespace barecount {

std::string histogram_plot(const std::vector<SampleSeries>& series) {
  constexpr double kLeft = 34, kRight = 510, kTop = 8, kBottom = 92;
  constexpr long double kMostBins = 48;
  long double least = HUGE_VALL, most = -HUGE_VALL;
  for (const SampleSeries& one : series) {
    least = std::min<long double>(least, std::ranges::min(one.samples));
    most = std::max<long double>(most, std::ranges::max(one.samples));
  }
  const long double span = std::ceil((most - least + 1) / kMostBins);
  std::vector bins(static_cast<size_t>((most - least) / span) + 1, std::vector<int64_t>(series.size()));
  int64_t tallest = 0;
  for (size_t side = 0; side < series.size(); ++side) {
    for (const int64_t value : series[side].samples)
      tallest = std::max(tallest, ++bins[static_cast<size_t>((value - least) / span)][side]);
  }

  const svg::Axis y{0, static_cast<long double>(tallest), kBottom, kTop};
  const double pitch = (kRight - kLeft) / static_cast<double>(bins.size());
  const auto sides = static_cast<double>(series.size());
  const double width = std::min(pitch / sides, 20.0);
  std::string body;
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    const long double first = least + span * bin;
    const std::string range =
        span == 1 ? svg::whole(first) : svg::whole(first) + " to " + svg::whole(first + span - 1);
    for (size_t side = 0; side < series.size(); ++side) {
      if (bins[bin][side] == 0) continue;
      const double top = std::min(y(bins[bin][side]), kBottom - 2);
      body += svg::box(
          kLeft + pitch * (static_cast<double>(bin) + 0.5) + width * (static_cast<double>(side) - sides / 2),
          top, width, kBottom - top, series[side].style, range + ": " + counted(bins[bin][side], "sample"));
    }
  }
  body += svg::line(kLeft, kBottom, kRight, kBottom, "axis") +
          svg::text(kLeft - 6, kTop + 8, "end", grouped(tallest)) +
          svg::text(kLeft - 6, kBottom, "end", "0") +
          svg::text(kLeft, kBottom + 15, "start", svg::whole(least)) +
          svg::text(kRight, kBottom + 15, "end", svg::whole(most));
  return svg::picture(520, kBottom + 20, "Histogram of the samples", body);
}

std::string dose_plot(const EffectRecord& effect, std::string_view cause) {
  constexpr size_t kMostPoints = 200;
  const auto& points = effect.points;
  svg::Axis x{HUGE_VALL, -HUGE_VALL, 62, 250}, y{HUGE_VALL, -HUGE_VALL, 112, 12};
  const long double per = effect.per->value / 1000.0L;
  long double intercept = 0;
  for (const auto& [dose, count] : points) intercept += (count - per * dose) / points.size();
  const auto fitted = [&](long double dose) { return intercept + per * dose; };
  for (const auto& [dose, count] : points) {
    x = {std::min<long double>(x.least, dose), std::max<long double>(x.most, dose), x.from, x.to};
    y.least = std::min({y.least, 1.0L * count, std::round(fitted(dose))});
    y.most = std::max({y.most, 1.0L * count, std::round(fitted(dose))});
  }
  const auto on_line = [&](long double dose) { return y(std::clamp(fitted(dose), y.least, y.most)); };
  std::string body = svg::line(54, 120, 256, 120, "axis") + svg::line(54, 6, 54, 120, "axis") +
                     svg::line(x(x.least), on_line(x.least), x(x.most), on_line(x.most), "fit");
  for (size_t index = 0; index < points.size(); index += (points.size() + kMostPoints - 1) / kMostPoints) {
    const auto [dose, count] = points[index];
    body += svg::dot(x(dose), y(count), "compared", svg::whole(dose) + ": " + svg::whole(count));
  }
  body += svg::text(49, y(y.least) + 4, "end", "+0");
  if (y.most != y.least) body += svg::text(49, y(y.most) + 4, "end", '+' + svg::whole(y.most - y.least));
  body += svg::text(x.from, 134, "middle", svg::whole(x.least)) +
          svg::text(256, 134, "end", svg::whole(x.most)) + svg::text(155, 134, "middle", cause);
  return svg::picture(260, 140, fmt::format("{} against {}", effect.event.label, cause), body);
}

}  // namespace barecount
