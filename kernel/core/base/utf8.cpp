#include "kernel/core/base/utf8.h"

namespace barecount {

size_t utf8_letter_size(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  const size_t size = lead < 0x80   ? 1
                      : lead < 0xC2 ? 0
                      : lead < 0xE0 ? 2
                      : lead < 0xF0 ? 3
                      : lead < 0xF5 ? 4
                                    : 0;
  if (size > bytes.size()) return 0;
  unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (size_t index = 1; index < size; ++index, least = 0x80, most = 0xBF) {
    if (const auto byte = static_cast<uint8_t>(bytes[index]); byte < least || byte > most) return 0;
  }
  return size;
}

void put_code_point(Sink& sink, uint32_t letter) {
  unsigned more = letter < 0x80 ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  put(sink, static_cast<char>((more == 0 ? 0 : 0xFF80U >> more) | letter >> 6 * more));
  while (more-- > 0) put(sink, static_cast<char>(0x80 | (letter >> 6 * more & 0x3F)));
}

void put_as_utf8(Sink& sink, std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t size = utf8_letter_size(bytes);
    if (size == 0) print(sink, "\\x", HexDigits{static_cast<uint8_t>(bytes[0]), 2});
    sink.write(bytes.substr(0, size));
    bytes.remove_prefix(std::max<size_t>(size, 1));
  }
}

}  // namespace barecount
