// Gives each event of a list its pass and its counter, or its refusal.
#pragma once

#include "kernel/core/engine/benchmark.h"

namespace barecount {

// Finds what each row stands for on this CPU. `no_counters` refuses all that needs one.
void resolve_rows(SampleSource& source, std::span<EventRow> rows, const std::optional<Failure>& no_counters);

// Returns the number of passes.
Result<unsigned> place_rows(const EngineContext& context, CounterMask usable, const Benchmark& benchmark);

// For a pass that the source refuses: gives each of its events a new pass, or refuses its only one.
void split_pass(std::span<EventRow> rows, unsigned pass, unsigned& passes, std::string_view why);

}  // namespace barecount
