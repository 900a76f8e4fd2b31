// The checksums that other tools can repeat: zlib's CRC-32 and SHA-256.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "kernel/core/base/text.h"

namespace barecount {

// Start from 0, and pass each result back in to go on.
uint32_t extend_crc32(uint32_t crc, std::string_view bytes);

class Sha256 final : public Sink {
 public:
  Sha256();
  void write(std::string_view text) override;
  uint64_t size() const { return size_; }
  // Once. In hexadecimal, as sha256sum prints it.
  Text<64> finish();

 private:
  std::array<uint32_t, 8> state_;
  std::array<uint8_t, 64> block_{};
  uint64_t size_ = 0;
};

Text<64> sha256(std::span<const uint8_t> bytes);

}  // namespace barecount
