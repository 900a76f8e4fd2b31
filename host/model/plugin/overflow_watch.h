// The plugin's side of the shared Alarm.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "host/model/shared_state.h"

namespace barecount::model {

class OverflowWatch {
 public:
  explicit OverflowWatch(SharedState& shared)
      : wanted_(shared.wanted), alarm_(shared.alarm), slots_(shared.user) {}

  void on_block();
  void on_translations_dropped() { weights_.clear(); }

 private:
  static constexpr std::chrono::milliseconds kFirstWait{1}, kLongestWait{128};

  const Instrumentation& wanted_;
  Alarm& alarm_;
  const WorkCounters& slots_;
  std::vector<int64_t> weights_;  // Of each slot.
  std::chrono::milliseconds wait_ = kFirstWait;
};

}  // namespace barecount::model
