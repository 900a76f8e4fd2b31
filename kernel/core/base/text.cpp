#include "kernel/core/base/text.h"

namespace barecount {

size_t copy_what_fits(std::string_view text, std::span<char> room) {
  const size_t kept = std::min(text.size(), room.size());
  std::copy_n(text.data(), kept, room.data());
  return kept;
}

size_t mark_cut(std::span<char> full) {
  constexpr size_t kDots = 3, kMostContinuationBytes = 3;
  size_t end = full.size() - kDots;
  for (size_t back = 0; back < kMostContinuationBytes && (full[end] & 0xC0) == 0x80; ++back) --end;
  std::fill_n(full.data() + end, kDots, '.');
  return end + kDots;
}

void put(Sink& sink, Hex number) {
  sink.write("0x");
  put(sink, number.value, 16);
}

void put(Sink& sink, HexDigits number) {
  for (unsigned digit = number.digits; digit-- > 0;) put(sink, number.value >> (4 * digit) & 0xF, 16);
}

void put(Sink& sink, Thousandths number) {
  if (number.value < 0 && number.value > -1000) put(sink, '-');
  put(sink, number.value / 1000);
  int64_t fraction = number.value % 1000 * (number.value < 0 ? -1 : 1);
  if (fraction != 0) put(sink, '.');
  for (; fraction != 0; fraction = fraction % 100 * 10) put(sink, fraction / 100);
}

void put(Sink& sink, Grouped number) {
  if (number.value / 1000 == 0) return put(sink, number.value);
  const int64_t last = number.value % 1000 * (number.value < 0 ? -1 : 1);
  print(sink, Grouped{number.value / 1000}, last < 10 ? ",00" : last < 100 ? ",0" : ",", last);
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, to_lower, to_lower);
}

std::optional<size_t> find_choice(std::span<const std::string_view> choices, std::string_view word) {
  for (size_t index = 0; index < choices.size(); ++index) {
    if (equal_ignoring_case(word, choices[index])) return index;
  }
  return std::nullopt;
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
  const auto is_line_end = [](char letter) { return letter == '\r' || letter == '\n'; };
  const std::string_view line{text.begin(), std::ranges::find_if(text, is_line_end)};
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

std::string_view take_wrapped(std::string_view& paragraph, size_t columns) {
  const size_t space = paragraph.size() <= columns ? paragraph.size() : paragraph.rfind(' ', columns);
  const std::string_view line =
      paragraph.substr(0, space == std::string_view::npos || space == 0 ? columns : space);
  paragraph = trim(paragraph.substr(line.size()));
  return line;
}

std::optional<uint64_t> parse_digits(std::string_view text, unsigned base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, static_cast<int>(base));
  return error == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

std::optional<uint64_t> parse_number(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_digits(text.substr(2), 16);
  return parse_digits(text, 10);
}

}  // namespace barecount
