#include "host/compare/effects.h"

namespace barecount::compare {

std::array<Effects::Key, 2> Effects::keys_of(const LoadedRun& run, CoreFields core, Name event_key,
                                             const EventFields& event) {
  const Rings rings = event.rings.value_or(Rings::User);
  return {Key{&run, core.number, event_key, rings, core.type},
          Key{run.machine, {}, event_key, rings, core.type}};
}

void Effects::add(const LoadedEffect& effect, Name event_key) {
  if (!effect.is_understood || effect.includes_own_work == true || effect.cause > kCauses.back()) return;
  for (const Key& key : keys_of(*effect.run, effect.core, event_key, effect.event)) {
    for (const bool by_int80 : {false, true}) {
      GateRates& gate = rates_[key][by_int80];
      Rates& rates =
          effect.calibrated_width ? gate.calibrated[effect.calibrated_width == Width::Bits32] : gate.measured;
      const auto per = !effect.by_gate ? effect.per
                       : by_int80      ? effect.by_gate->int80
                                       : effect.by_gate->syscall;
      if (per && !rates[effect.cause])
        rates[effect.cause] = {static_cast<double>(per->value) / 1000, effect.exact};
    }
  }
}

Rates Effects::rates_for(const LoadedCount& baseline, bool by_int80) const {
  Rates rates, calibrated;
  const auto fill = [](Rates& gaps, const Rates& from) {
    for (const Cause cause : kCauses) gaps[cause] = gaps[cause] ? gaps[cause] : from[cause];
  };
  for (const Key& key : keys_of(*baseline.run, baseline.core, baseline.event_key, baseline.event)) {
    const auto found = rates_.find(key);
    if (found == rates_.end()) continue;
    fill(rates, found->second[by_int80].measured);
    fill(calibrated, found->second[by_int80].calibrated[baseline.is_narrow]);
  }
  fill(rates, calibrated);
  return rates;
}

}  // namespace barecount::compare
