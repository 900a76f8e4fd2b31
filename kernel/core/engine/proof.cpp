#include "kernel/core/engine/proof.h"

namespace barecount {
namespace {

// An interrupt that cannot be seen, such as a hypervisor's, only ever adds: so the least reading counts.
constexpr unsigned kTries = 5;

Status run_proof(Sampler& sampler, const KnownPrograms::OfWidth& programs, const Assignment& assignment,
                 Proof& proof) {
  const Program& empty = programs.crossings[Crossing::Entry];
  const auto in_loop = stated_count(programs.proof, assignment.event);
  const auto in_empty = stated_count(empty, assignment.event);
  if (in_loop && in_empty && assignment.event.caveat.empty()) proof.expected = *in_loop - *in_empty;

  const Pass pass{&assignment, 1};
  TRY(sampler.pmu().program(pass));
  int64_t least_empty = INT64_MAX, least_loop = INT64_MAX;
  for (unsigned tries = 0; tries < kTries; ++tries) {
    least_empty = std::min(least_empty, TRY(sampler.take_known({empty}, pass))[0]);
    least_loop = std::min(least_loop, TRY(sampler.take_known({programs.proof}, pass))[0]);
    proof.measured = least_loop - least_empty;
    if (proof.expected ? proof.measured == proof.expected : proof.measured > 0) return Done{};
    if (least_loop == 0) break;
  }
  Failure failure = fail(sampler.pmu().counter_name(assignment.counter), " counted ",
                         Grouped{*proof.measured}, ' ', proof.event, " on a known loop");
  if (proof.expected) print(failure.reason, " of ", Grouped{*proof.expected});
  return failure;
}

}  // namespace

std::optional<Proof> prove_counter(Sampler& sampler, const KnownPrograms& known, unsigned counter) {
  for (const std::string_view name :
       {"instructions", "branches", "conditional-branches", "cycles", "ref-cycles"}) {
    const Result<ResolvedEvent> event = sampler.pmu().resolve(name);
    if (!event.ok() || !(event.value().plus.counters >> counter & 1)) continue;
    Proof proof;
    proof.counter = counter;
    proof.event = name;
    const Status passed =
        run_proof(sampler, known.of(sampler.core().widest()), {counter, event.value().plus}, proof);
    if (!passed.ok()) proof.failure = passed.failure();
    return proof;
  }
  return std::nullopt;
}

}  // namespace barecount
