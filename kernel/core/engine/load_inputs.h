// From a plan's `stdin`, `file` and `env` lines to what the program is given.
#pragma once

#include "kernel/core/engine/sampler.h"
#include "kernel/core/plan/settings.h"

namespace barecount {

// The result is in the arena.
Result<const Inputs*> load_inputs(const EngineContext& context, const Settings& settings);

}  // namespace barecount
