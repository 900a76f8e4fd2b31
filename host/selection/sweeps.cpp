#include "host/selection/sweeps.h"

#include <utility>

#include "host/errors.h"
#include "host/system/strings.h"
#include "kernel/core/plan/conditions.h"

namespace barecount {

ParameterLists::ParameterLists(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    std::string spelled_out, name;
    for (std::string_view rest = trim(text); !rest.empty();) {
      const std::string_view token = take_token(rest);
      if (rest.starts_with('=')) name = token;
      const bool is_further_value = !name.empty() && parse_digits(token, 10) && !spelled_out.ends_with("= ");
      spelled_out += as_string(is_further_value ? name + '=' : "", token, ' ');
    }
    value_or_refuse(check_parameters(trim(spelled_out)), "--param: ");
    for (std::string_view rest = trim(spelled_out); const auto next = take_parameter(rest);) {
      std::vector<uint64_t>& values = values_[lower_case(next->value().name)];
      if (std::ranges::find(values, next->value().value) == values.end()) values.push_back(next->value().value);
      if (values.size() > kMaxSweepPoints) throw InputError{as_string("--param: a list may have ", kMaxSweepPoints, " values")};
    }
  }
}

std::vector<std::string> ParameterLists::names() const {
  std::vector<std::string> names;
  names.reserve(values_.size());
  for (const auto& [name, values] : values_) names.push_back(name);
  return names;
}

std::vector<SweepPoint> ParameterLists::points(const std::vector<std::string>& wanted) const {
  std::vector<SweepPoint> points(1);
  for (const auto& [name, values] : values_) {
    if (std::ranges::find(wanted, name) == wanted.end()) continue;
    if (points.size() * values.size() > kMaxSweepPoints)
      throw InputError{as_string("--param: the lists give one program more than ", kMaxSweepPoints, " runs")};
    for (const SweepPoint& point : std::exchange(points, {})) {
      for (const uint64_t value : values) {
        const std::string own = as_string(name, '=', value);
        points.push_back({point.parameters + ' ' + own, values.size() == 1 ? point.swept : with("", point.swept, ", ") + own});
      }
    }
  }
  return points;
}

}  // namespace barecount
