// When the host interrupts a CPU that poses as a guest.
#pragma once

#include <cstdint>
#include <random>

#include "host/model/profile.h"
#include "host/model/tally.h"

namespace barecount::model {

class HostExitSource {
 public:
  explicit HostExitSource(const Options& options) : mean_(options.host_exits), random_(options.seed) {}

  // How many fell within this work of ring 3. CPUID always exits.
  int64_t draw(const Tally& work) {
    if (mean_ == 0) return 0;
    int64_t exits = work[Work::Cpuid];
    for (until_next_ -= work[Work::Instruction]; until_next_ <= 0; until_next_ += interval()) ++exits;
    return exits;
  }

 private:
  int64_t interval() { return 1 + static_cast<int64_t>(random_() % (2 * mean_ - 1)); }

  uint64_t mean_;
  std::mt19937_64 random_;
  int64_t until_next_ = mean_ == 0 ? 0 : interval();
};

}  // namespace barecount::model
