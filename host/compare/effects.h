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
  // A run and its core, or a machine; then the event, its rings and the core's type.
  using Scope = std::tuple<const void*, std::optional<unsigned>, Name, Rings, CoreType>;

  static std::array<Scope, 2> scopes_of(const LoadedRun& run, CoreFields core, Name event_key,
                                        const EventFields& event);

  // By the width of a calibration's program, if it is one, and whether calls go by int 0x80.
  std::map<std::tuple<std::optional<Width>, bool, Scope>, Rates> rates_;
};

}  // namespace barecount::compare
