#include "host/compare/effects.h"

namespace barecount::compare {

std::array<Effects::Scope, 2> Effects::scopes_of(const LoadedRun& run, CoreFields core, Name event_key,
                                                 const EventFields& event) {
  const Rings rings = event.rings.value_or(Rings::User);
  return {Scope{&run, core.number, event_key, rings, core.type},
          Scope{run.machine->is_expectation ? run.machine->effects_machine : run.machine,
                {},
                event_key,
                rings,
                core.type}};
}

void Effects::add(const LoadedEffect& effect, Name event_key) {
  if (!effect.is_understood || effect.includes_own_work == true || effect.cause > kCauses.back()) return;
  for (const bool by_int80 : {false, true}) {
    const auto per = !effect.by_gate ? effect.per
                     : by_int80      ? effect.by_gate->int80
                                     : effect.by_gate->syscall;
    for (const Scope& scope : scopes_of(*effect.run, effect.core, event_key, effect.event)) {
      std::optional<Rate>& rate = rates_[{effect.calibrated_width, by_int80, scope}][effect.cause];
      if (per && !rate) rate = {static_cast<double>(per->value) / 1000, effect.exact};
    }
  }
}

Rates Effects::rates_for(const LoadedCount& baseline, bool by_int80) const {
  Rates rates;
  for (const auto calibrated_width : {std::optional<Width>{}, {baseline.width}}) {
    for (const Scope& scope : scopes_of(*baseline.run, baseline.core, baseline.event_key, baseline.event)) {
      const auto found = rates_.find({calibrated_width, by_int80, scope});
      if (found == rates_.end()) continue;
      for (const Cause cause : kCauses) rates[cause] = rates[cause] ? rates[cause] : found->second[cause];
    }
  }
  return rates;
}

}  // namespace barecount::compare
