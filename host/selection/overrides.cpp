#include "host/selection/overrides.h"

#include <fmt/core.h>

#include "host/errors.h"
#include "host/system/string_sink.h"
#include "host/system/terminal.h"
#include "kernel/core/plan/conditions.h"
#include "kernel/core/plan/parameters.h"

namespace barecount {
namespace {

template <class T>
T unless_bad(const char* flag, const Result<T>& result) {
  if (!result.ok()) throw InputError{fmt::format("{}: {}", flag, result.reason())};
  return result.value();
}

}  // namespace

Overrides::Overrides(const std::vector<std::string>& conditions, const std::vector<std::string>& parameters)
    : conditions_(joined(conditions, " ")), parameters_(joined(parameters, " ")) {
  for (const std::string& one : conditions) unless_bad("--with", Sweep::parse(one));
  for (const std::string& one : parameters) unless_bad("--param", check_parameters(one));
}

std::string Overrides::conditions_for(const Settings& planned) const {
  Sweep sweep = unless_bad("with", Sweep::parse(planned.conditions));
  if (!conditions_.empty())
    unless_bad("--with", sweep.override_with(unless_bad("--with", Sweep::parse(conditions_))));
  return as_string(sweep);
}

std::string Overrides::parameters_for(const Settings& planned, const std::string& label,
                                      const ProgramFacts& program) {
  const std::string all = std::string{planned.parameters} + ' ' + parameters_;
  std::vector<std::string> used;
  const auto use = [&](const ParameterRange& range) {
    offered_.insert(range.name);
    const std::optional<uint64_t> value = find_parameter(all, range.name);
    if (value && (*value < range.least || *value > range.most)) {
      throw InputError{fmt::format("parameter {} of {} takes a number from {} to {}, not {}", range.name,
                                   label, range.least, range.most, *value)};
    }
    if (value) used.push_back(fmt::format("{}={}", range.name, *value));
  };
  if (program.parameter) use(*program.parameter);
  if (planned.study == Study::Smis) use({std::string{kSecondsParameter}, 1, kMaxWatchSeconds});
  return used.empty() ? "none" : joined(used, " ");
}

void Overrides::check_all_used() const {
  std::string_view rest = parameters_;
  while (const auto next = take_parameter(rest)) {
    const std::string_view name = next->value().name;
    if (std::any_of(offered_.begin(), offered_.end(),
                    [&](const std::string& known) { return equal_ignoring_case(known, name); }))
      continue;
    throw InputError{fmt::format("--param: nothing that is selected has a parameter '{}': {}", name,
                                 offered_.empty()
                                     ? "see `barecount list benchmarks`"
                                     : "use " + joined({offered_.begin(), offered_.end()}, " or "))};
  }
}

}  // namespace barecount
