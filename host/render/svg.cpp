#include "host/render/svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/render/markup.h"
#include "host/system/terminal.h"

namespace barecount::svg {

std::string picture(double width, double height, std::string_view label, std::string_view body) {
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", width, height,
                     escape_for_html(label), body);
}

std::string text(double x, double y, std::string_view anchor, std::string_view words) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escape_for_html(words));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" class="{}"/>)", x1, y1, x2, y2,
                     style);
}

std::string box(double x, double y, double width, double height, std::string_view style,
                std::string_view tip) {
  return fmt::format(
      R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" class="{}"><title>{}</title></rect>)", x,
      y, width, height, style, escape_for_html(tip));
}

std::string dot(double x, double y, std::string_view style, std::string_view tip) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" class="{}"><title>{}</title></circle>)", x, y,
                     style, escape_for_html(tip));
}

std::string whole(long double value) {
  return grouped(std::llroundl(std::clamp<long double>(value, -INT64_MAX, INT64_MAX)));
}

}  // namespace barecount::svg
