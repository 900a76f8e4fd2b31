#include <algorithm>
#include <charconv>

#include "host/read/import/lines.h"

namespace barecount::import {
namespace {

constexpr size_t kMaxDigits = 24;  // More than 64 bits hold, and few enough for any sum to fit an Amount.

bool is_grouped_well(std::string_view whole, char separator) {
  const size_t first = whole.find(separator), last = whole.rfind(separator);
  if (first == 0 || first > 3 || whole[0] == '0' || whole.size() - last != 4) return false;
  if (first == last) return true;
  const size_t step = whole.find(separator, first + 1) - first;
  if (step != 4 && (step != 3 || first > 2)) return false;
  for (size_t at = first; at <= last; ++at) {
    if ((whole[at] == separator) != ((at - first) % step == 0)) return false;
  }
  return true;
}

}  // namespace

bool is_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

bool looks_like_number(std::string_view text) {
  if (!is_digits(text.substr(0, 1)) || !is_digits(text.substr(text.size() - 1))) return false;
  const size_t end = text.find_first_not_of("0123456789.,' _");
  if (end == kNone) return true;
  return to_lower(text[end]) == 'e' && is_digits(text.substr(end + (text[end + 1] == '+' ? 2 : 1)));
}

std::optional<Amount> parse_amount(std::string_view text, char decimal_mark) {
  if (const size_t e = text.find_first_of("eE"); e != kNone && looks_like_number(text)) {
    // Only where every digit is there: 2.4E+09 has lost eight.
    const uint64_t power =
        parse_digits(text.substr(e + (text[e + 1] == '+' ? 2 : 1)), 10).value_or(kMaxDigits);
    if (power >= kMaxDigits || e < power + 2 || text[1] != decimal_mark) return std::nullopt;
    const std::string moved = text[0] + std::string{text.substr(2, power)} + decimal_mark +
                              std::string{text.substr(2 + power, e - 2 - power)} + '0';
    return parse_amount(moved, decimal_mark);
  }
  const size_t mark = text.find(decimal_mark);
  const std::string_view whole = text.substr(0, mark), fraction = mark == kNone ? "0" : text.substr(mark + 1);
  std::string digits{whole};
  if (const size_t other = whole.find_first_of(".,' _"); other != kNone) {
    if (!is_grouped_well(whole, whole[other])) return std::nullopt;
    std::erase(digits, whole[other]);
  }
  if (!is_digits(digits) || !is_digits(fraction) || digits.size() > kMaxDigits) return std::nullopt;
  digits += (std::string{fraction} + "00000000").substr(0, 9);
  Amount amount = 0;
  for (const char digit : digits) amount = amount * 10 + (digit - '0');
  return amount;
}

std::optional<double> plain_decimal(std::string_view text) {
  std::string digits{trim(text)};
  std::replace(digits.begin(), digits.end(), ',', '.');
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, value);
  if (!looks_like_number(digits) || parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

}  // namespace barecount::import
