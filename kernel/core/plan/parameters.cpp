#include "kernel/core/plan/parameters.h"

#include "kernel/core/plan/conditions.h"

namespace barecount {

std::optional<Result<ParameterValue>> take_parameter(std::string_view& text) {
  std::string_view name = take_token(text);
  while (equal_ignoring_case(name, "none")) name = take_token(text);
  if (name.empty()) return std::nullopt;
  const bool has_sign = take_token(text) == "=";
  const auto value = parse_digits(take_token(text), 10);
  if (has_sign && value) return ParameterValue{name, *value};
  text = {};
  return fail("a parameter is NAME=NUMBER with digits only, such as lines=300: look at '", name.substr(0, 40),
              "'");
}

Status check_parameters(std::string_view text) {
  if (text.empty()) return fail("name a parameter, such as lines=300, or none");
  while (const auto next = take_parameter(text)) {
    if (!next->ok()) return next->failure();
    const ParameterValue& parameter = next->value();
    if (equal_ignoring_case(parameter.name, kSecondsParameter) &&
        (parameter.value == 0 || parameter.value > kMaxWatchSeconds)) {
      return fail("parameter ", kSecondsParameter, " takes a number from 1 to ", kMaxWatchSeconds);
    }
  }
  return Done{};
}

std::optional<uint64_t> find_parameter(std::string_view text, std::string_view name) {
  std::optional<uint64_t> found;
  while (const auto next = take_parameter(text)) {
    if (next->ok() && equal_ignoring_case(next->value().name, name)) found = next->value().value;
  }
  return found;
}

}  // namespace barecount
