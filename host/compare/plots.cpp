#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/compare/page.h"
#include "host/compare/wording.h"
#include "host/render/plots.h"
#include "host/render/svg.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

struct BarPart {
  int64_t amount;
  std::string_view style, words;
};

std::vector<BarPart> parts_of(const Split& split) {
  std::vector<BarPart> parts;
  parts.reserve(kCauses.size() + 1);
  for (const Cause cause : kCauses)
    parts.push_back({split.causes[cause], name_of(cause), kCauseWords[cause]});
  parts.push_back({split.unexplained, "unexplained", "unexplained"});
  std::erase_if(parts, [](const BarPart& part) { return part.amount == 0; });
  return parts;
}

std::set<const Split*> shown_splits(const Difference& difference) {
  constexpr size_t kSteps = 8;
  std::set<const Split*> shown{&difference.median(), &difference.worst()};
  for (size_t step = 0; step <= kSteps; ++step)
    shown.insert(&difference.splits[(difference.splits.size() - 1) * step / kSteps]);
  return shown;
}

}  // namespace

std::string cause_bars(const Difference& difference) {
  constexpr double kPitch = 22, kThinnest = 3;
  const std::set<const Split*> shown = shown_splits(difference);
  svg::Axis x{0, 0, 130, 500};
  for (const Split* split : shown) {
    long double below = 0, above = 0;
    for (const BarPart& part : parts_of(*split)) (part.amount < 0 ? below : above) += part.amount;
    x.least = std::min(x.least, below);
    x.most = std::max(x.most, above);
  }
  std::string body;
  double y = 4;
  for (const Split* split : shown) {
    body += svg::text(112, y + 12, "end", with_sign(split->total));
    double left = x(0), right = x(0);
    for (const BarPart& part : parts_of(*split)) {
      const double width = std::max(std::abs(x(part.amount) - x(0)), kThinnest);
      if (part.amount < 0) left -= width;
      body += svg::box(part.amount < 0 ? left : right, y, width, 16, part.style,
                       fmt::format("{}: {}", part.words, grouped(part.amount)));
      if (part.amount > 0) right += width;
    }
    y += kPitch;
  }
  body += svg::line(x(0), 0, x(0), y, "axis");
  if (shown.size() < difference.splits.size()) {
    body += svg::text(
        x.from, y += 14, "start",
        fmt::format("{} of {} samples, from the least to the most", shown.size(), difference.splits.size()));
  }
  return svg::picture(520, y + 2, describe(difference, difference.median()), body);
}

std::string histogram(const Difference& difference) {
  std::vector<int64_t> baseline, compared;
  baseline.reserve(difference.baseline.size());
  compared.reserve(difference.splits.size());
  for (const CellSample& sample : difference.baseline) baseline.push_back(sample.value);
  for (const Split& split : difference.splits) compared.push_back(split.sample.value);
  return histogram_plot({{baseline, "baseline"}, {compared, "compared"}});
}

}  // namespace barecount::compare
