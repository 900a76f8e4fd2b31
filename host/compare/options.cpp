#include "host/compare/options.h"

#include <fmt/core.h>

namespace barecount::compare {
namespace {

// 10000000000, 10,000,000,000, 10.000.000.000 or 1e10. Nothing for 1.000, which may be one or a thousand.
std::optional<int64_t> whole_count(std::string_view text) {
  const size_t e = text.find_first_of("eE");
  const std::optional<import::Amount> point = import::parse_amount(text.substr(0, e), '.'),
                                      comma = import::parse_amount(text.substr(0, e), ',');
  if (point && comma && e == import::kNone && *point < *comma) return std::nullopt;
  std::optional<import::Amount> amount = point ? point : comma;
  std::optional<uint64_t> power = 0;
  if (e != import::kNone)
    power = parse_digits(text.substr(e + (text.substr(e + 1).starts_with('+') ? 2 : 1)), 10);
  if (!amount || !power || *power > 18) return std::nullopt;
  for (uint64_t done = 0; done < *power && *amount / import::kOne <= INT64_MAX; ++done) *amount *= 10;
  if (*amount % import::kOne != 0 || *amount / import::kOne > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(*amount / import::kOne);
}

}  // namespace

ChangeLimit parse_change_limit(std::string_view text) {
  constexpr import::Amount kMostPercent = 1'000'000;
  const std::string_view digits = trim_end(trim(text), "% ");
  const std::optional<import::Amount> percent =
      import::parse_amount(as_string(digits.starts_with('.') ? "0" : "", digits), '.');
  if (!percent || *percent > kMostPercent * import::kOne || digits.find(',') != import::kNone) {
    throw InputError{
        fmt::format("--max-change takes a percentage from 0 to 1000000, such as 5 or 0.1, not {}",
                    import::excerpt(text))};
  }
  return {*percent, as_string(digits, '%')};
}

Expectation parse_expectation(std::string_view text) {
  const size_t equals = text.rfind('=');
  const std::optional<int64_t> count = whole_count(trim(text.substr(equals + 1)));
  if (!count) {
    throw InputError{
        fmt::format("--expected takes a whole count, such as 10000000000 or branches=5000, not {}",
                    import::excerpt(text))};
  }
  return {std::string{equals == import::kNone ? "" : trim(text.substr(0, equals))}, *count};
}

}  // namespace barecount::compare
