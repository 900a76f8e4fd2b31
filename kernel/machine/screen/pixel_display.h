// A linear framebuffer of 15 to 32 bits a pixel. It is only ever written, since reading it is very slow.
#pragma once

#include <span>

#include "kernel/core/plan/boot_settings.h"
#include "kernel/machine/platform/boot_parameters.h"
#include "kernel/machine/screen/display.h"

namespace barecount {

// The glyphs from space to tilde. Each row fills whole bytes, with its leftmost pixel in the highest bit.
struct Font {
  unsigned width, height;
  const uint8_t* glyphs;
};

class PixelDisplay final : public Display {
 public:
  static bool can_use(const Framebuffer& mode);

  // `fonts` rise in size, and the first is 8 by 16.
  PixelDisplay(const Framebuffer& mode, uint8_t* memory, std::span<const Font> fonts, Rotation rotation);

  unsigned rows() const override { return std::min(height_ / cell_height(), kMostScreenRows); }
  void clear() override { fill(0, 0, width_, height_, 0); }
  void draw(unsigned column, unsigned row, ScreenCell cell) override;

  CodePlace code_place() const override;
  void draw(const QrCode& code) override;

 private:
  void choose_font(std::span<const Font> fonts);
  unsigned cell_width() const { return font_.width * scale_; }
  unsigned cell_height() const { return font_.height * scale_; }
  unsigned text_width() const { return kScreenColumns * cell_width(); }
  uint32_t pixel(uint32_t rgb) const;
  void fill(unsigned left, unsigned top, unsigned width, unsigned height, uint32_t value);

  Framebuffer mode_;
  unsigned pixel_bytes_;
  // As the viewer sees it, after rotation.
  uint8_t* top_left_;
  ptrdiff_t step_right_, step_down_;
  unsigned width_, height_;
  Font font_;
  unsigned scale_ = 1;
};

}  // namespace barecount
