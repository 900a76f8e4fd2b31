#include "host/system/terminal.h"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdio>

#include "kernel/core/base/bytes.h"
#include "kernel/core/base/text.h"

namespace barecount {

static bool reorders_text(UChar32 letter) {
  return (letter >= 0x2028 && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
}

std::string harmless(std::string_view text) {
  if (std::ranges::all_of(text, is_printable)) return std::string{text};
  std::string shown;
  while (!text.empty()) {
    const Bytes bytes = as_bytes(text);
    size_t length = 0;
    UChar32 letter = 0;
    U8_NEXT(bytes.data(), length, bytes.size(), letter);
    if (letter < 0) {
      shown += "\uFFFD";
    } else if ((letter < ' ' && letter != '\t') || (letter >= 0x7F && letter < 0xA0)) {
      shown += fmt::format("\\x{:02x}", letter);
    } else if (reorders_text(letter)) {
      shown += fmt::format("\\u{:04x}", letter);
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return shown;
}

std::string quoted_lines(std::string_view text, std::string_view margin) {
  std::string lines;
  while (!text.empty()) {
    std::string_view line = take_until(text, "\n");
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines += fmt::format("{}{}\n", margin, harmless(line));
  }
  return lines;
}

std::string grouped(int64_t number) { return std::string{Text<32>::of(Grouped{number}).view()}; }

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

void tell(std::string_view text) {
  std::fputs(("barecount: " + harmless(trim(text)) + '\n').c_str(), stderr);
}

}  // namespace barecount
