// The parts of an inline SVG figure. Each escapes the words that it is given, and `style` is a class.
#pragma once

#include <string>

namespace barecount::svg {

// Maps values to pixels.
struct Axis {
  long double least, most;
  double from, to;

  double operator()(long double value) const {
    return most == least ? (from + to) / 2
                         : from + static_cast<double>((value - least) / (most - least)) * (to - from);
  }
};

std::string picture(double width, double height, std::string_view label, std::string_view body);
std::string text(double x, double y, std::string_view anchor, std::string_view words);
std::string line(double x1, double y1, double x2, double y2, std::string_view style);
std::string box(double x, double y, double width, double height, std::string_view style,
                std::string_view tip);
std::string dot(double x, double y, std::string_view style, std::string_view tip);

// A value on an axis, rounded and grouped.
std::string whole(long double value);

}  // namespace barecount::svg
