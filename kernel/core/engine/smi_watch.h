// Watches for SMIs while the core does nothing but read the time-stamp counter.
#pragma once

#include "kernel/core/engine/sampler.h"

namespace barecount {

SmiWatchRecord watch_for_smis(const EngineContext& context, uint64_t seconds);

}  // namespace barecount
