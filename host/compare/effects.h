// What one disturbance adds to one event, as measured where the baseline was.
#pragma once

#include <map>
#include <tuple>

#include "host/compare/results.h"

namespace barecount::compare {

struct Rate {
  double per;
  bool exact;
};
using Rates = ByCause<std::optional<Rate>>;

class Effects {
 public:
  void add(const LoadedEffect& effect, Name event_key);

  // The count's own run and core come first, then any run on the same machine. Calibration stands in where no
  // effect of entry or of a system call was measured.
  Rates rates_for(const LoadedCount& baseline, bool by_int80) const;

 private:
  struct GateRates {
    Rates measured;
    std::array<Rates, 2> calibrated;  // By is_narrow.
  };
  // A run and its core, or a machine; then the event, its rings and the core's type.
  using Key = std::tuple<const void*, std::optional<unsigned>, Name, Rings, CoreType>;

  static std::array<Key, 2> keys_of(const LoadedRun& run, CoreFields core, Name event_key,
                                    const EventFields& event);

  std::map<Key, std::array<GateRates, 2>> rates_;  // By by_int80.
};

}  // namespace barecount::compare
