// Fields of registers, numbered as the manuals number them.
#pragma once

#include <cstdint>

namespace barecount {

constexpr uint64_t bit(unsigned number) { return uint64_t{1} << number; }
constexpr bool has_bit(uint64_t value, unsigned number) { return (value & bit(number)) != 0; }
constexpr uint64_t low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : bit(count) - 1; }

// Bits high:low, at most 32 of them.
constexpr uint32_t field(uint64_t value, unsigned high, unsigned low) {
  return static_cast<uint32_t>(value >> low & low_bits(high - low + 1));
}

}  // namespace barecount
