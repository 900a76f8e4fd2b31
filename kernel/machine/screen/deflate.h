// Compresses as much of a text as fits: one DEFLATE block with the fixed codes, RFC 1951.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace barecount {

inline constexpr size_t kMostDeflatedText = 16384;

struct Deflated {
  size_t taken, written;
};

Deflated deflate_some(std::string_view text, std::span<uint8_t> out);

}  // namespace barecount
