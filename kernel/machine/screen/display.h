// A screen of 80 columns, whatever is behind it, with room for a QR code if it has pixels.
#pragma once

#include <span>

#include "kernel/core/plan/boot_settings.h"
#include "kernel/machine/platform/boot_parameters.h"
#include "kernel/machine/report/tone.h"
#include "kernel/machine/screen/qr_code.h"

namespace barecount {

inline constexpr unsigned kScreenColumns = 80, kLeastScreenRows = 20, kMostScreenRows = 80;

struct Colours {
  unsigned vga_attribute;
  uint32_t ink, paper = 0;
};

constexpr Colours colours_of(Tone tone) {
  switch (tone) {
    case Tone::Strong: return {0x0F, 0xFFFFFF};
    case Tone::Bar: return {0x1F, 0xFFFFFF, 0x204080};
    case Tone::Bad: return {0x0C, 0xFF6060};
    case Tone::Good: return {0x0A, 0x50E070};
    case Tone::Doubt: return {0x0E, 0xFFD040};
    case Tone::Note: return {0x0B, 0x60D0F0};
    default: return {0x07, 0xC0C0C0};
  }
}

struct ScreenCell {
  char letter = ' ';
  Tone tone = Tone::Plain;

  bool operator==(const ScreenCell&) const = default;
};

// `Alone` takes the place of all the text but its last row.
enum class CodePlace : uint8_t { Nowhere, Alone, BesideText };

class Display {
 public:
  virtual unsigned rows() const = 0;
  virtual void clear() = 0;
  virtual void draw(unsigned column, unsigned row, ScreenCell cell) = 0;

  virtual CodePlace code_place() const { return CodePlace::Nowhere; }
  virtual void draw(const QrCode& /*code*/) {}

 protected:
  ~Display() = default;
};

// VGA text: two bytes a cell, the letter and its colours.
class TextDisplay final : public Display {
 public:
  static bool can_use(const Framebuffer& mode) {
    return mode.is_text && mode.width >= kScreenColumns && mode.height >= kLeastScreenRows &&
           mode.pitch / 2 >= mode.width;
  }

  TextDisplay(const Framebuffer& mode, uint8_t* memory)
      : cells_(reinterpret_cast<uint16_t*>(memory)), stride_(mode.pitch / 2), rows_(mode.height) {}

  unsigned rows() const override { return std::min(rows_, kMostScreenRows); }

  void clear() override {
    for (unsigned index = 0; index < stride_ * rows_; ++index) draw(index, 0, ScreenCell{});
  }

  using Display::draw;
  void draw(unsigned column, unsigned row, ScreenCell cell) override {
    cells_[row * stride_ + column] =
        static_cast<uint16_t>(colours_of(cell.tone).vga_attribute << 8 | static_cast<uint8_t>(cell.letter));
  }

 private:
  volatile uint16_t* cells_;
  unsigned stride_, rows_;
};

// The glyphs from space to tilde. Each row fills whole bytes, with its leftmost pixel in the highest bit.
struct Font {
  unsigned width, height;
  const uint8_t* glyphs;
};

// A linear framebuffer of 15 to 32 bits a pixel. It is only ever written, since reading it is very slow.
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
