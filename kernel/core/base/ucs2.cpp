#include "kernel/core/base/ucs2.h"

#include "kernel/core/base/utf8.h"

namespace barecount {

void put_ucs2(Sink& sink, std::span<const char16_t> letters) {
  for (const char16_t letter : letters) {
    if (letter == 0) return;
    put_code_point(sink, letter);
  }
}

void to_ucs2(std::string_view utf8, std::span<char16_t> letters) {
  size_t size = 0;
  for (const char each : utf8) {
    const auto byte = static_cast<uint8_t>(each);
    if ((byte & 0xC0) == 0x80 && size != 0) {
      letters[size - 1] = static_cast<char16_t>(letters[size - 1] << 6 | (byte & 0x3F));
    } else if (size + 1 < letters.size()) {
      letters[size++] = byte < 0x80 ? byte : byte < 0xE0 ? byte & 0x1F : byte & 0x0F;
    } else {
      break;
    }
  }
  letters[size] = 0;
}

}  // namespace barecount
