#include "host/system/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "kernel/core/base/utf8.h"

namespace barecount {

// ECMA-48: ESC [ runs to a byte from @ to ~, ESC ] to BEL or ESC \, and any other to a byte from 0 to ~.
std::string without_escapes(std::string_view line) {
  if (std::ranges::all_of(line, [](uint8_t byte) { return byte >= ' '; })) return std::string{line};
  enum class In : uint8_t { Text, Escape, Control, Title } state = In::Text;
  std::string text;
  text.reserve(line.size());
  for (const char byte : line) {
    if (byte == '\x1B') {
      state = In::Escape;
    } else if (state == In::Text) {
      if (static_cast<uint8_t>(byte) >= ' ' || byte == '\t') text += byte;
    } else if (state == In::Escape && (byte == '[' || byte == ']')) {
      state = byte == '[' ? In::Control : In::Title;
    } else if (state == In::Title ? byte == '\a' : byte >= (state == In::Control ? '@' : '0')) {
      state = In::Text;
    }
  }
  return text;
}

static bool reorders_text(uint32_t letter) {
  return (letter >= 0x2028 && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
}

std::string escape_for_terminal(std::string_view text) {
  if (std::ranges::all_of(text, is_printable)) return std::string{text};
  std::string shown;
  while (!text.empty()) {
    const size_t size = utf8_letter_size(text);
    const std::string_view bytes = text.substr(0, std::max<size_t>(size, 1));
    uint32_t letter = static_cast<uint8_t>(text[0]) & (0xFFU >> size);
    for (const char byte : bytes.substr(1)) letter = letter << 6 | (static_cast<uint8_t>(byte) & 0x3FU);
    if (size == 0) {
      shown += "\uFFFD";
    } else if ((letter < ' ' && letter != '\t') || (letter >= 0x7F && letter < 0xA0)) {
      shown += fmt::format("\\x{:02x}", letter);
    } else if (reorders_text(letter)) {
      shown += fmt::format("\\u{:04x}", letter);
    } else {
      shown += bytes;
    }
    text.remove_prefix(bytes.size());
  }
  return shown;
}

std::string quoted_lines(std::string_view text, std::string_view margin) {
  std::string lines;
  while (!text.empty()) {
    std::string_view line = take_until(text, "\n");
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines += fmt::format("{}{}\n", margin, escape_for_terminal(line));
  }
  return lines;
}

std::string grouped(int64_t number) { return std::string{Text<32>::of(Grouped{number}).view()}; }

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

void tell(std::string_view text) {
  std::fputs(("barecount: " + escape_for_terminal(trim(text)) + '\n').c_str(), stderr);
}

}  // namespace barecount
