#include "kernel/core/base/text.h"

namespace barecount {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";

void put_digits(Sink& sink, uint64_t number, unsigned base, bool grouped) {
  std::array<char, 26> letters{};  // 20 digits and 6 commas
  size_t first = letters.size();
  unsigned written = 0;
  do {
    if (grouped && written != 0 && written % 3 == 0) letters[--first] = ',';
    letters[--first] = kDigits[static_cast<size_t>(number % base)];
    number /= base;
    ++written;
  } while (number != 0);
  sink.write({letters.data() + first, letters.size() - first});
}

void put_decimal(Sink& sink, int64_t number, bool grouped) {
  if (number < 0) sink.write("-");
  const auto bits = static_cast<uint64_t>(number);
  put_digits(sink, number < 0 ? 0 - bits : bits, 10, grouped);
}

}  // namespace

void put(Sink& sink, Hex number) {
  sink.write("0x");
  put_digits(sink, number.value, 16, false);
}

void put(Sink& sink, HexDigits number) {
  for (unsigned digit = number.digits; digit-- > 0;) put(sink, kDigits[number.value >> (4 * digit) & 0xF]);
}

void put(Sink& sink, Thousandths number) {
  if (number.value < 0 && number.value > -1000) put(sink, '-');
  put(sink, number.value / 1000);
  int64_t fraction = number.value % 1000 * (number.value < 0 ? -1 : 1);
  if (fraction != 0) put(sink, '.');
  for (; fraction != 0; fraction = fraction % 100 * 10) put(sink, fraction / 100);
}

void put(Sink& sink, Grouped number) { put_decimal(sink, number.value, true); }
void put_unsigned(Sink& sink, uint64_t number) { put_digits(sink, number, 10, false); }
void put_signed(Sink& sink, int64_t number) { put_decimal(sink, number, false); }

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                    [](char a, char b) { return to_lower(a) == to_lower(b); });
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view take_until(std::string_view& text, std::string_view separators) {
  const size_t length = std::min(text.find_first_of(separators), text.size());
  const std::string_view taken{text.data(), length};
  text.remove_prefix(std::min(length + 1, text.size()));
  return taken;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line{text.begin(), std::find_if(text.begin(), text.end(), [](char letter) {
                                return letter == '\r' || letter == '\n';
                              })};
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

std::optional<uint64_t> parse_digits(std::string_view text, unsigned base) {
  if (text.empty()) return std::nullopt;
  uint64_t value = 0;
  for (const char letter : text) {
    const size_t digit = kDigits.find(to_lower(letter));
    if (digit >= base || value > (UINT64_MAX - digit) / base) return std::nullopt;
    value = value * base + digit;
  }
  return value;
}

std::optional<uint64_t> parse_number(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_digits(text.substr(2), 16);
  return parse_digits(text, 10);
}

}  // namespace barecount
