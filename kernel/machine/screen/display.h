// A screen of 80 columns, whatever is behind it, with room for a QR code if it has pixels.
#pragma once

#include "kernel/machine/report/tone.h"
#include "kernel/machine/screen/qr_code.h"

namespace barecount {

inline constexpr unsigned kScreenColumns = 80, kLeastScreenRows = 20, kMostScreenRows = 80;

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

}  // namespace barecount
