#include <utility>

#include "kernel/machine/screen/display.h"

namespace barecount {
namespace {

constexpr unsigned kCodeBorder = 4, kCodeModules = QrCode::kSize + 2 * kCodeBorder, kLeastModulePixels = 4;

}  // namespace

bool PixelDisplay::can_use(const Framebuffer& mode) {
  const auto fits = [&](const Framebuffer::Channel& channel) {
    return channel.bits != 0 && channel.bits <= 16 && channel.shift + channel.bits <= mode.bits_per_pixel;
  };
  return !mode.is_text && mode.bits_per_pixel >= 15 && mode.bits_per_pixel <= 32 && mode.height >= 400 &&
         mode.width >= 400 && std::max(mode.width, mode.height) >= 640 &&
         mode.pitch / ((mode.bits_per_pixel + 7U) / 8) >= mode.width &&
         std::all_of(mode.channels.begin(), mode.channels.end(), fits);
}

PixelDisplay::PixelDisplay(const Framebuffer& mode, uint8_t* memory, std::span<const Font> fonts,
                           Rotation rotation)
    : mode_(mode),
      pixel_bytes_((mode.bits_per_pixel + 7U) / 8),
      top_left_(memory),
      step_right_(static_cast<ptrdiff_t>(pixel_bytes_)),
      step_down_(static_cast<ptrdiff_t>(mode.pitch)),
      width_(mode.width),
      height_(mode.height),
      font_(fonts.front()) {
  if (rotation == Rotation::Right) top_left_ += (mode.width - 1) * pixel_bytes_;
  if (rotation == Rotation::Left) top_left_ += size_t{mode.height - 1} * mode.pitch;
  if (rotation != Rotation::None) {
    std::swap(width_, height_);
    std::swap(step_right_, step_down_);
    (rotation == Rotation::Right ? step_down_ : step_right_) *= -1;
  }
  choose_font(fonts);
}

// The largest letters that leave 43 rows, so that they look the same size on any panel.
void PixelDisplay::choose_font(std::span<const Font> fonts) {
  constexpr unsigned kRowsWanted = 43;
  for (const Font& font : fonts) {
    const unsigned scale =
        std::min(height_ / kRowsWanted / font.height, width_ / kScreenColumns / font.width);
    if (scale * font.height < cell_height()) continue;
    font_ = font;
    scale_ = scale;
  }
}

uint32_t PixelDisplay::pixel(uint32_t rgb) const {
  uint32_t value = 0;
  for (const Framebuffer::Channel& channel : mode_.channels) {
    value |= (rgb >> 16 & 0xFF) * 0x101 >> (16 - channel.bits) << channel.shift;
    rgb <<= 8;
  }
  return value;
}

void PixelDisplay::fill(unsigned left, unsigned top, unsigned width, unsigned height, uint32_t value) {
  const unsigned right = std::min(left + width, width_), bottom = std::min(top + height, height_);
  for (unsigned y = top; y < bottom; ++y) {
    ptrdiff_t at = static_cast<ptrdiff_t>(y) * step_down_ + static_cast<ptrdiff_t>(left) * step_right_;
    for (unsigned x = left; x < right; ++x, at += step_right_) {
      if (pixel_bytes_ == 4) {
        __builtin_memcpy(top_left_ + at, &value, 4);
        continue;
      }
      __builtin_memcpy(top_left_ + at, &value, 2);
      if (pixel_bytes_ == 3) top_left_[at + 2] = static_cast<uint8_t>(value >> 16);
    }
  }
}

void PixelDisplay::draw(unsigned column, unsigned row, ScreenCell cell) {
  const unsigned row_bytes = (font_.width + 7) / 8;
  const auto index = static_cast<unsigned>((is_printable(cell.letter) ? cell.letter : '?') - ' ');
  const uint8_t* bits = font_.glyphs + index * font_.height * row_bytes;
  const uint32_t on = pixel(colours_of(cell.tone).ink), off = pixel(colours_of(cell.tone).paper);
  for (unsigned y = 0; y < font_.height; ++y, bits += row_bytes) {
    const auto is_set = [&](unsigned x) { return (bits[x / 8] << x % 8 & 0x80) != 0; };
    for (unsigned begin = 0, end = 0; begin < font_.width; begin = end) {
      while (end < font_.width && is_set(end) == is_set(begin)) ++end;
      fill(column * cell_width() + begin * scale_, row * cell_height() + y * scale_, (end - begin) * scale_,
           scale_, is_set(begin) ? on : off);
    }
  }
}

CodePlace PixelDisplay::code_place() const {
  constexpr unsigned kLeastPixels = kCodeModules * kLeastModulePixels;
  const bool fits_beside = width_ >= text_width() + kLeastPixels && height_ >= kLeastPixels;
  return fits_beside ? CodePlace::BesideText : CodePlace::Alone;
}

void PixelDisplay::draw(const QrCode& code) {
  const bool is_beside = code_place() == CodePlace::BesideText;
  const unsigned start = is_beside ? text_width() : 0;
  const unsigned width = width_ - start, height = is_beside ? height_ : (rows() - 1) * cell_height();
  const unsigned module = std::min(width, height) / kCodeModules;
  const unsigned left = start + (width - module * kCodeModules) / 2,
                 top = (height - module * kCodeModules) / 2;
  const uint32_t white = pixel(0xFFFFFF);
  for (unsigned y = 0; y < kCodeModules; ++y) {
    for (unsigned x = 0; x < kCodeModules; ++x) {
      const unsigned column = x - kCodeBorder, row = y - kCodeBorder;
      const bool is_dark = column < QrCode::kSize && row < QrCode::kSize && code.is_dark(column, row);
      fill(left + x * module, top + y * module, module, module, is_dark ? 0 : white);
    }
  }
}

}  // namespace barecount
