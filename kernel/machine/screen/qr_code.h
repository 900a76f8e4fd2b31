// A QR code of version 22, level L, in alphanumeric mode: the largest that has four pixels a module at 640 by
// 480. ISO/IEC 18004.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace barecount {

class QrCode {
 public:
  static constexpr unsigned kSize = 105, kMasks = 8;
  static constexpr size_t kMostLetters = 1460;
  static constexpr std::string_view kAlphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ $%*+-./:";

  // `text` has at most kMostLetters, all from kAlphabet.
  QrCode(std::string_view text, unsigned mask);

  bool is_dark(unsigned column, unsigned row) const { return modules_[row][column] & kDark; }

 private:
  static constexpr uint8_t kDark = 1, kFixed = 2;

  void fix(int column, int row, bool dark);
  void draw_rings(int column, int row, int radius, unsigned dark_rings);
  void draw_patterns();
  void draw_format(unsigned mask);
  void draw_data(std::string_view text, unsigned mask);

  std::array<std::array<uint8_t, kSize>, kSize> modules_{};
};

}  // namespace barecount
