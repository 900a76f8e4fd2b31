#include "kernel/core/base/ucs2.h"

namespace barecount {

// RFC 3629, section 3.
void put_ucs2(Sink& sink, std::span<const char16_t> letters) {
  for (const char16_t letter : letters) {
    if (letter == 0) return;
    const unsigned more = letter < 0x80 ? 0 : letter < 0x800 ? 1 : 2;
    constexpr std::array<unsigned, 3> kLeads{0, 0xC0, 0xE0};
    put(sink, static_cast<char>(kLeads[more] | unsigned{letter} >> 6 * more));
    for (unsigned left = more; left-- > 0;) put(sink, static_cast<char>(0x80 | (letter >> 6 * left & 0x3F)));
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
