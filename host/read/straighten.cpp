#include <algorithm>
#include <array>
#include <complex>

#include "host/read/qr_pages.h"

namespace barecount {
namespace {

using Pixel = std::complex<double>;
using Corners = std::array<Pixel, 4>;
using Shape = std::vector<Pixel>;

constexpr size_t kMostShapes = 3, kLeastShapePixels = 4000;
constexpr int kSquareSide = 800;

double cross(Pixel left, Pixel right) { return (std::conj(left) * right).imag(); }

// Halfway between the darkest and the brightest hundredth.
int threshold_of(std::vector<uint8_t> grey) {
  const auto at = [&](size_t percent) {
    const auto place = grey.begin() + static_cast<ptrdiff_t>(grey.size() * percent / 100);
    std::nth_element(grey.begin(), place, grey.end());
    return int{*place};
  };
  return (at(1) + at(99)) / 2;
}

std::vector<Shape> bright_shapes(Picture picture) {
  const int threshold = threshold_of(picture.grey);
  std::vector<Shape> shapes;
  Shape shape;
  const auto visit = [&](int x, int y) {
    if (x < 0 || y < 0 || x >= picture.width || y >= picture.height) return;
    uint8_t& pixel = picture.grey.begin()[y * picture.width + x];
    if (pixel > threshold) shape.emplace_back(x, y);
    pixel = 0;
  };
  for (int start = 0; start < picture.width * picture.height; ++start, shape.clear()) {
    visit(start % picture.width, start / picture.width);
    for (size_t next = 0; next < shape.size(); ++next) {
      const auto x = static_cast<int>(shape[next].real()), y = static_cast<int>(shape[next].imag());
      for (const int step : {-1, 1}) {
        visit(x + step, y);
        visit(x, y + step);
      }
    }
    if (shape.size() >= kLeastShapePixels) shapes.push_back(shape);
  }
  std::ranges::sort(shapes, std::greater{}, &Shape::size);
  shapes.resize(std::min(shapes.size(), kMostShapes));
  return shapes;
}

// Clockwise: the ends of the longest diagonal, and the farthest point on each side of it.
Corners corners_of(const Shape& shape) {
  const auto farthest_from = [&](Pixel from) {
    return std::ranges::max(shape, {}, [&](Pixel point) { return std::norm(point - from); });
  };
  const Pixel first = farthest_from(shape.front()), opposite = farthest_from(first);
  const auto [before, after] =
      std::ranges::minmax(shape, {}, [&](Pixel point) { return cross(opposite - first, point - first); });
  return {first, before, opposite, after};
}

uint8_t sample(const Picture& picture, Pixel point) {
  const double x = point.real(), y = point.imag();
  if (!(x >= 0 && y >= 0 && x < picture.width - 1 && y < picture.height - 1)) return UINT8_MAX;
  const auto column = static_cast<int>(x), row = static_cast<int>(y);
  const uint8_t* const above = picture.grey.data() + row * picture.width + column;
  const uint8_t* const below = above + picture.width;
  return static_cast<uint8_t>(std::lerp(std::lerp(above[0], above[1], x - column),
                                        std::lerp(below[0], below[1], x - column), y - row));
}

// The projection that takes the unit square to those corners.
Picture stretched(const Picture& picture, const Corners& corners) {
  const auto [origin, right, opposite, down] = corners;
  const Pixel skew = origin - right + opposite - down;
  const double area = cross(right - opposite, down - opposite);
  const double lean_u = cross(skew, down - opposite) / area, lean_v = cross(right - opposite, skew) / area;
  const Pixel along_u = right * (1 + lean_u) - origin, along_v = down * (1 + lean_v) - origin;
  Picture square{kSquareSide, kSquareSide, {}};
  for (int row = 0; row < kSquareSide; ++row) {
    for (int column = 0; column < kSquareSide; ++column) {
      const double u = column / double{kSquareSide}, v = row / double{kSquareSide};
      square.grey.push_back(
          sample(picture, (origin + along_u * u + along_v * v) / (1 + lean_u * u + lean_v * v)));
    }
  }
  return square;
}

}  // namespace

std::vector<Picture> straightened_shapes(const Picture& picture) {
  std::vector<Picture> squares;
  for (const Shape& shape : bright_shapes(picture)) squares.push_back(stretched(picture, corners_of(shape)));
  return squares;
}

}  // namespace barecount
