// Text for people. Names and output come from users' files, and must not steer the terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace barecount {

// What a terminal shows of a line: no escape sequences, and no control characters but tabs.
std::string without_escapes(std::string_view line);

// Control characters, line ends among them, become \xNN or \uNNNN. Bytes that are not UTF-8 become U+FFFD.
std::string escape_for_terminal(std::string_view text);

// Each line of `text`, escaped, after `margin`.
std::string quoted_lines(std::string_view text, std::string_view margin);

// 1,234,567.
std::string grouped(int64_t number);
inline std::string with_sign(int64_t number) { return (number > 0 ? "+" : "") + grouped(number); }

// "1 sample", "3 samples".
std::string counted(int64_t number, std::string_view noun);

// Empty parts are left out.
template <class Parts = std::vector<std::string>>
std::string joined(const Parts& parts, std::string_view separator) {
  std::string text;
  for (const std::string_view part : parts) (text += text.empty() || part.empty() ? "" : separator) += part;
  return text;
}

// "barecount: TEXT" on standard error, as one line.
void tell(std::string_view text);

}  // namespace barecount
