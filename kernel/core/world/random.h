// Numbers that look random, and are the same in every run.
#pragma once

#include <cstdint>

namespace barecount {

// SplitMix64's word of that index.
constexpr uint64_t random_word(uint64_t index) {
  uint64_t word = index * 0x9E37'79B9'7F4A'7C15;
  word = (word ^ word >> 30) * 0xBF58'476D'1CE4'E5B9;
  word = (word ^ word >> 27) * 0x94D0'49BB'1331'11EB;
  return word ^ word >> 31;
}

}  // namespace barecount
