#include "kernel/core/base/checksums.h"

#include <array>
#include <bit>

#include "kernel/core/base/bytes.h"

namespace barecount {
namespace {

// FIPS 180-4 takes its constants from the roots of the first primes: 32 bits after the point.
consteval uint32_t root_fraction(uint32_t prime, unsigned degree) {
  long double root = prime;
  for (int step = 0; step < 60; ++step) {
    const long double lower_power = degree == 2 ? root : root * root;
    root -= (lower_power * root - prime) / (degree * lower_power);
  }
  return static_cast<uint32_t>(static_cast<uint64_t>(root * 0x1p32L));
}

template <size_t Count>
consteval std::array<uint32_t, Count> root_fractions(unsigned degree) {
  std::array<uint32_t, Count> fractions{};
  size_t found = 0;
  for (uint32_t number = 2; found < Count; ++number) {
    uint32_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) fractions[found++] = root_fraction(number, degree);
  }
  return fractions;
}

using State = std::array<uint32_t, 8>;
constexpr size_t kBlockBytes = 64;
constexpr State kInitialState = root_fractions<8>(2);
constexpr auto kRoundConstants = root_fractions<64>(3);
static_assert(kInitialState[0] == 0x6A09'E667 && kRoundConstants[63] == 0xC671'78F2);

void absorb(State& state, const uint8_t* block) {
  using std::rotr;
  std::array<uint32_t, 64> words{};
  for (size_t index = 0; index < kBlockBytes; ++index)
    words[index / 4] = words[index / 4] << 8 | block[index];
  for (size_t index = 16; index < words.size(); ++index) {
    const uint32_t early = words[index - 15], late = words[index - 2];
    words[index] = words[index - 16] + (rotr(early, 7) ^ rotr(early, 18) ^ early >> 3) + words[index - 7] +
                   (rotr(late, 17) ^ rotr(late, 19) ^ late >> 10);
  }
  State working = state;
  for (size_t round = 0; round < words.size(); ++round) {
    const auto [a, b, c, d, e, f, g, h] = working;
    const uint32_t first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                           kRoundConstants[round] + words[round];
    const uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    working = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t index = 0; index < state.size(); ++index) state[index] += working[index];
}

// Table N has the remainder of each byte with N zero bytes after it, so that one step takes four bytes.
constexpr auto kCrcTables = [] {
  std::array<std::array<uint32_t, 256>, 4> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xEDB8'8320 : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

}  // namespace

uint32_t extend_crc32(uint32_t crc, std::string_view bytes) {
  crc = ~crc;
  for (uint32_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    __builtin_memcpy(&word, bytes.data(), sizeof word);
    crc ^= word;
    crc = kCrcTables[3][crc & 0xFF] ^ kCrcTables[2][crc >> 8 & 0xFF] ^ kCrcTables[1][crc >> 16 & 0xFF] ^
          kCrcTables[0][crc >> 24];
  }
  for (const char byte : bytes) crc = crc >> 8 ^ kCrcTables[0][(crc ^ static_cast<uint8_t>(byte)) & 0xFF];
  return ~crc;
}

Sha256::Sha256() : state_(kInitialState) {}

void Sha256::write(std::string_view text) {
  while (!text.empty()) {
    const size_t filled = size_ % kBlockBytes, part = std::min(text.size(), kBlockBytes - filled);
    __builtin_memcpy(&block_[filled], text.data(), part);
    text.remove_prefix(part);
    size_ += part;
    if (filled + part == kBlockBytes) absorb(state_, block_.data());
  }
}

Text<64> Sha256::finish() {
  const uint64_t bits = __builtin_bswap64(size_ * 8);
  put(*this, '\x80');
  while ((size_ + sizeof bits) % kBlockBytes != 0) put(*this, '\0');
  write(bytes_of(bits));
  Text<64> digits;
  for (const uint32_t word : state_) put(digits, HexDigits{word, 8});
  return digits;
}

Text<64> sha256(std::span<const uint8_t> bytes) {
  Sha256 sum;
  sum.write(as_text(bytes));
  return sum.finish();
}

}  // namespace barecount
