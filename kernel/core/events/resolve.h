// From an item of an event list to what one CPU counts.
#pragma once

#include <string_view>

#include "kernel/core/cpu/identity.h"
#include "kernel/core/events/core_events.h"
#include "kernel/core/events/event.h"
#include "kernel/core/events/term.h"

namespace barecount {

// What a driver knows about codes.
class CodeRules {
 public:
  // Gives `code`, `counters` and `second`, or says why the PMU cannot take the code.
  virtual Result<CounterEvent> fit(const RawCode& raw, const CodeFacts& listed) const = 0;

 protected:
  ~CodeRules() = default;
};

Result<ResolvedEvent> resolve_item(const CpuIdentity& cpu, const CoreEvents& events, const CodeRules& rules,
                                   std::string_view item);

// "the K7", or "this CPU" where no table knows it.
Text<32> the_cpu(const CpuIdentity& cpu);

}  // namespace barecount
