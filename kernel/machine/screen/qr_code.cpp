#include "kernel/machine/screen/qr_code.h"

#include <algorithm>
#include <bit>

namespace barecount {
namespace {

constexpr unsigned kVersion = 22;
constexpr int kLast = QrCode::kSize - 1;
constexpr std::array kAlignmentCentres{6, 26, 50, 74, 98};

// Two blocks of 111 data bytes and seven of 112, each with 28 check bytes.
constexpr size_t kBlocks = 9, kShortBlocks = 2, kShortBlockBytes = 111, kCheckBytes = 28;
constexpr size_t kDataBytes = kBlocks * (kShortBlockBytes + 1) - kShortBlocks;

using Data = std::array<uint8_t, kDataBytes>;
using Checks = std::array<uint8_t, kCheckBytes>;
using Codewords = std::array<uint8_t, kDataBytes + kBlocks * kCheckBytes>;

// In GF(256), modulo x^8 + x^4 + x^3 + x^2 + 1.
constexpr uint8_t multiply(unsigned left, unsigned right) {
  unsigned product = 0;
  for (; right != 0; right >>= 1) {
    if (right & 1) product ^= left;
    left = left << 1 ^ (left & 0x80 ? 0x11D : 0);
  }
  return static_cast<uint8_t>(product);
}

// The product of (x - 2^i), highest power first.
constexpr auto kGenerator = [] {
  std::array<uint8_t, kCheckBytes + 1> terms{1};
  uint8_t root = 1;
  for (size_t degree = 1; degree <= kCheckBytes; ++degree, root = multiply(root, 2)) {
    for (size_t index = degree; index > 0; --index) terms[index] ^= multiply(terms[index - 1], root);
  }
  return terms;
}();

void divide_in(Checks& remainder, uint8_t byte) {
  const unsigned factor = byte ^ remainder[0];
  for (size_t index = 0; index < kCheckBytes; ++index) {
    const uint8_t next = index + 1 < kCheckBytes ? remainder[index + 1] : 0;
    remainder[index] = next ^ multiply(kGenerator[index + 1], factor);
  }
}

Data encode_letters(std::string_view text) {
  Data data{};
  size_t bits = 0;
  const auto append = [&](size_t value, unsigned count) {
    for (; count-- > 0 && bits < 8 * kDataBytes; ++bits) {
      if (value >> count & 1) data[bits / 8] |= static_cast<uint8_t>(0x80 >> bits % 8);
    }
  };
  const auto value_at = [&](size_t index) { return QrCode::kAlphabet.find(text[index]); };
  constexpr unsigned kAlphanumericMode = 2;
  append(kAlphanumericMode, 4);
  append(text.size(), 11);
  for (size_t index = 0; index + 1 < text.size(); index += 2)
    append(45 * value_at(index) + value_at(index + 1), 11);
  if (text.size() % 2 != 0) append(value_at(text.size() - 1), 6);
  append(0, 4);
  append(0, static_cast<unsigned>(-bits % 8));
  while (bits < 8 * kDataBytes) append(0xEC11, 16);
  return data;
}

Codewords interleave(const Data& data) {
  Codewords words{};
  const uint8_t* next = data.data();
  for (size_t block = 0; block < kBlocks; ++block) {
    Checks checks{};
    for (size_t index = 0; index < kShortBlockBytes + (block >= kShortBlocks); ++index, ++next) {
      words[index * kBlocks + block - (index == kShortBlockBytes ? kShortBlocks : 0)] = *next;
      divide_in(checks, *next);
    }
    for (size_t index = 0; index < kCheckBytes; ++index)
      words[kDataBytes + index * kBlocks + block] = checks[index];
  }
  return words;
}

// `value`, followed by the remainder of its division by `generator`.
constexpr unsigned with_bch(unsigned value, unsigned generator) {
  const auto width = std::bit_width(generator);
  unsigned rest = value << (width - 1);
  while (std::bit_width(rest) >= width) rest ^= generator << (std::bit_width(rest) - width);
  return value << (width - 1) | rest;
}

bool is_inverted(unsigned mask, unsigned x, unsigned y) {
  const std::array remainders{(x + y) % 2,
                              y % 2,
                              x % 3,
                              (x + y) % 3,
                              (y / 2 + x / 3) % 2,
                              x * y % 2 + x * y % 3,
                              (x * y + x * y % 3) % 2,
                              (x + y + x * y % 3) % 2};
  return remainders[mask] == 0;
}

}  // namespace

QrCode::QrCode(std::string_view text, unsigned mask) {
  draw_patterns();
  draw_format(mask);
  draw_data(text, mask);
}

void QrCode::fix(int column, int row, bool dark) {
  if (column < 0 || row < 0 || column > kLast || row > kLast) return;
  modules_[static_cast<size_t>(row)][static_cast<size_t>(column)] = dark ? kFixed | kDark : kFixed;
}

// Bit N of `dark_rings` is the square ring N modules from the centre.
void QrCode::draw_rings(int column, int row, int radius, unsigned dark_rings) {
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x)
      fix(column + x, row + y, dark_rings >> std::max({x, -x, y, -y}) & 1);
  }
}

void QrCode::draw_patterns() {
  for (int along = 0; along <= kLast; along += 1) {
    fix(along, 6, along % 2 == 0);
    fix(6, along, along % 2 == 0);
  }
  for (const int row : kAlignmentCentres) {
    for (const int column : kAlignmentCentres) {
      const bool is_under_finder = std::min(row, column) == 6 && (row == column || row + column == kLast);
      if (!is_under_finder) draw_rings(column, row, 2, 0b101);
    }
  }
  draw_rings(3, 3, 4, 0b1011);
  draw_rings(kLast - 3, 3, 4, 0b1011);
  draw_rings(3, kLast - 3, 4, 0b1011);
  fix(8, kLast - 7, true);

  constexpr unsigned kVersionBits = with_bch(kVersion, 0x1F25);
  for (int bit = 0; bit < 18; ++bit) {
    fix(kLast - 10 + bit % 3, bit / 3, kVersionBits >> bit & 1);
    fix(bit / 3, kLast - 10 + bit % 3, kVersionBits >> bit & 1);
  }
}

// One copy runs down column 8 and the other along row 8, both stepping over the timing pattern.
void QrCode::draw_format(unsigned mask) {
  constexpr unsigned kLevelL = 1;
  const unsigned bits = with_bch(kLevelL << 3 | mask, 0x537) ^ 0x5412;
  for (int bit = 0; bit < 15; ++bit) {
    fix(8, bit < 6 ? bit : bit < 8 ? bit + 1 : kLast - 14 + bit, bits >> bit & 1);
    fix(bit < 8 ? kLast - bit : bit == 8 ? 7 : 14 - bit, 8, bits >> bit & 1);
  }
}

// Two columns at a time, from the right, alternately upwards and downwards.
void QrCode::draw_data(std::string_view text, unsigned mask) {
  const Codewords words = interleave(encode_letters(text.substr(0, kMostLetters)));
  size_t bit = 0;
  for (unsigned strip = 0; strip < kSize / 2; ++strip) {
    const unsigned even_column = kLast - 2 * strip, right = even_column > 6 ? even_column : even_column - 1;
    for (unsigned step = 0; step < 2 * kSize; ++step) {
      const unsigned column = right - step % 2, row = strip % 2 == 0 ? kLast - step / 2 : step / 2;
      if (modules_[row][column] & kFixed) continue;
      const bool is_set = bit < 8 * words.size() && (words[bit / 8] << bit % 8 & 0x80);
      modules_[row][column] = is_set != is_inverted(mask, column, row) ? kDark : 0;
      ++bit;
    }
  }
}

}  // namespace barecount
