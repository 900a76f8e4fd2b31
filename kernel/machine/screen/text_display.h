// VGA text: two bytes a cell, the letter and its colours.
#pragma once

#include "kernel/machine/platform/boot_parameters.h"
#include "kernel/machine/screen/display.h"

namespace barecount {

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
        static_cast<uint16_t>(attribute(cell.tone) << 8 | static_cast<uint8_t>(cell.letter));
  }

 private:
  static constexpr unsigned attribute(Tone tone) {
    switch (tone) {
      case Tone::Strong: return 0x0F;
      case Tone::Bar: return 0x1F;
      case Tone::Bad: return 0x0C;
      case Tone::Good: return 0x0A;
      case Tone::Doubt: return 0x0E;
      case Tone::Note: return 0x0B;
      default: return 0x07;
    }
  }

  volatile uint16_t* cells_;
  unsigned stride_, rows_;
};

}  // namespace barecount
