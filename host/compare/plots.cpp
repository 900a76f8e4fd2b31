#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/compare/page.h"
#include "host/compare/wording.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// Maps values to pixels.
struct Axis {
  long double least, most;
  double from, to;

  double operator()(long double value) const {
    return most == least ? (from + to) / 2
                         : from + static_cast<double>((value - least) / (most - least)) * (to - from);
  }
};

std::string svg(double width, double height, std::string_view label, std::string_view body) {
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", width, height,
                     escaped(label), body);
}

std::string text(double x, double y, std::string_view anchor, std::string_view words) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escaped(words));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" class="{}"/>)", x1, y1, x2, y2,
                     style);
}

std::string box(double x, double y, double width, double height, std::string_view style,
                std::string_view tip) {
  return fmt::format(
      R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" class="{}"><title>{}</title></rect>)", x,
      y, width, height, style, escaped(tip));
}

std::string whole(long double value) {
  return grouped(std::llroundl(std::clamp<long double>(value, -INT64_MAX, INT64_MAX)));
}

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

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : harmless(text)) {
    const bool is_markup = std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos;
    safe += !is_markup      ? std::string{letter}
            : letter == '<' ? "&lt;"
            : letter == '>' ? "&gt;"
                            : fmt::format("&#{};", +letter);
  }
  return safe;
}

std::string cause_bars(const Difference& difference) {
  constexpr double kPitch = 22, kThinnest = 3;
  const std::set<const Split*> shown = shown_splits(difference);
  Axis x{0, 0, 130, 500};
  for (const Split* split : shown) {
    long double below = 0, above = 0;
    for (const BarPart& part : parts_of(*split)) (part.amount < 0 ? below : above) += part.amount;
    x.least = std::min(x.least, below);
    x.most = std::max(x.most, above);
  }
  std::string body;
  double y = 4;
  for (const Split* split : shown) {
    body += text(112, y + 12, "end", with_sign(split->total));
    double left = x(0), right = x(0);
    for (const BarPart& part : parts_of(*split)) {
      const double width = std::max(std::abs(x(part.amount) - x(0)), kThinnest);
      if (part.amount < 0) left -= width;
      body += box(part.amount < 0 ? left : right, y, width, 16, part.style,
                  fmt::format("{}: {}", part.words, grouped(part.amount)));
      if (part.amount > 0) right += width;
    }
    y += kPitch;
  }
  body += line(x(0), 0, x(0), y, "axis");
  if (shown.size() < difference.splits.size()) {
    body += text(
        x.from, y += 14, "start",
        fmt::format("{} of {} samples, from the least to the most", shown.size(), difference.splits.size()));
  }
  return svg(520, y + 2, describe(difference, difference.median()), body);
}

std::string histogram(const Difference& difference) {
  constexpr double kLeft = 34, kRight = 510, kTop = 8, kBottom = 92;
  constexpr long double kMostBins = 48;
  const long double least =
      std::min(difference.baseline.front().value, difference.splits.front().sample.value);
  const long double most = std::max(difference.baseline.back().value, difference.splits.back().sample.value);
  const long double span = std::ceil((most - least + 1) / kMostBins);
  std::vector<std::array<int64_t, 2>> bins(static_cast<size_t>((most - least) / span) + 1);
  int64_t tallest = 0;
  const auto add = [&](int64_t value, size_t side) {
    tallest = std::max(tallest, ++bins[static_cast<size_t>((value - least) / span)][side]);
  };
  for (const CellSample& sample : difference.baseline) add(sample.value, 0);
  for (const Split& split : difference.splits) add(split.sample.value, 1);

  const Axis y{0, static_cast<long double>(tallest), kBottom, kTop};
  const double pitch = (kRight - kLeft) / static_cast<double>(bins.size()), width = std::min(pitch / 2, 20.0);
  std::string body;
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    const long double first = least + span * bin;
    const std::string range = span == 1 ? whole(first) : whole(first) + " to " + whole(first + span - 1);
    for (const size_t side : {0U, 1U}) {
      if (bins[bin][side] == 0) continue;
      const double top = std::min(y(bins[bin][side]), kBottom - 2);
      body += box(kLeft + pitch * (static_cast<double>(bin) + 0.5) - (side == 0 ? width : 0), top, width,
                  kBottom - top, side == 0 ? "baseline" : "compared",
                  range + ": " + counted(bins[bin][side], "sample"));
    }
  }
  body += line(kLeft, kBottom, kRight, kBottom, "axis") + text(kLeft - 6, kTop + 8, "end", grouped(tallest)) +
          text(kLeft - 6, kBottom, "end", "0") + text(kLeft, kBottom + 15, "start", whole(least)) +
          text(kRight, kBottom + 15, "end", whole(most));
  return svg(520, kBottom + 20, "Histogram of the samples", body);
}

std::string dose_response(const LoadedEffect& effect) {
  constexpr size_t kMostPoints = 200;
  const auto& points = effect.points;
  Axis x{HUGE_VALL, -HUGE_VALL, 62, 250}, y{HUGE_VALL, -HUGE_VALL, 112, 12};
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
  std::string body = line(54, 120, 256, 120, "axis") + line(54, 6, 54, 120, "axis") +
                     line(x(x.least), on_line(x.least), x(x.most), on_line(x.most), "fit");
  for (size_t index = 0; index < points.size(); index += (points.size() + kMostPoints - 1) / kMostPoints) {
    const auto [dose, count] = points[index];
    body += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" class="compared"><title>{}: {}</title></circle>)", x(dose),
        y(count), whole(dose), whole(count));
  }
  body += text(49, y(y.least) + 4, "end", "+0");
  if (y.most != y.least) body += text(49, y(y.most) + 4, "end", '+' + whole(y.most - y.least));
  body += text(x.from, 134, "middle", whole(x.least)) + text(256, 134, "end", whole(x.most)) +
          text(155, 134, "middle", *effect.cause_name);
  return svg(260, 140, fmt::format("{} against {}", effect.event.label, *effect.cause_name), body);
}

}  // namespace barecount::compare
