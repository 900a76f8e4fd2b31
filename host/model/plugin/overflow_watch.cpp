#include "host/model/plugin/overflow_watch.h"

#include <algorithm>
#include <numeric>
#include <thread>

namespace barecount::model {

// QEMU stops only between blocks, and a plugin cannot tell that a stop is pending. So each block sleeps twice
// as long as the one before, until the stop comes.
void OverflowWatch::on_block() {
  if (!wanted_.alarm) return;
  while (weights_.size() < slots_.used)
    weights_.push_back(slots_.mix[weights_.size()].weighted_by(*wanted_.alarm));
  if (std::inner_product(weights_.begin(), weights_.end(), slots_.times.begin(), int64_t{0}) < alarm_.at)
    return;

  if (!alarm_.is_due.exchange(true)) wait_ = kFirstWait;
  for (auto waited = kFirstWait; !alarm_.is_acknowledged && waited < kLongestWait; waited += kFirstWait) {
    std::this_thread::sleep_for(kFirstWait);
  }
  std::this_thread::sleep_for(wait_);
  wait_ = std::min(2 * wait_, kLongestWait);
}

}  // namespace barecount::model
