// Does each ring filter count its own ring's work, and none of the other's? Does each counter count?
#include <bit>

#include "kernel/core/study/studies.h"
#include "kernel/machine/sampling/sampler.h"

namespace barecount {
namespace {

constexpr uint32_t kKernelTurns = 10'000;
constexpr unsigned kTries = 3;

struct Gains {
  int64_t from_program, from_kernel;
};

Result<int64_t> least_reading(Sampler& sampler, Pass pass, const Program& program, uint32_t kernel_turns) {
  int64_t least = INT64_MAX;
  for (unsigned tries = 0; tries < kTries; ++tries) {
    least =
        std::min(least, TRY(sampler.take_known({.program = program, .kernel_turns = kernel_turns}, pass))[0]);
  }
  return least;
}

// The kernel's own path is the same in all three runs, and so cancels.
Result<Gains> measure_gains(const Inquiry& inquiry, const KnownPrograms::OfWidth& known,
                            std::string_view item) {
  Pmu& pmu = *inquiry.counters.pmu;
  const CounterEvent event = TRY(pmu.resolve(item)).plus;
  const CounterMask counters = event.counters & inquiry.counters.usable;
  if (counters == 0) return fail("no counter is free for it");
  const Assignment assignment{static_cast<unsigned>(std::countr_zero(counters)), event};
  const Pass pass{&assignment, 1};
  TRY(pmu.program(pass));
  Sampler sampler{inquiry.core.ring3, pmu, inquiry.frames};
  const Program& empty = known.crossings[Crossing::Entry];
  const int64_t base = TRY(least_reading(sampler, pass, empty, 1));
  return Gains{TRY(least_reading(sampler, pass, known.proof, 1)) - base,
               TRY(least_reading(sampler, pass, empty, 1 + kKernelTurns)) - base};
}

void prove_ring_filter(const Inquiry& inquiry) {
  const KnownPrograms::OfWidth& known = inquiry.workshop.known.of(inquiry.core.ring3.widest());
  const auto in_program = static_cast<int64_t>(*known.proof.expected("instructions") -
                                               *known.crossings[Crossing::Entry].expected("instructions"));
  const int64_t in_kernel = 2 * int64_t{kKernelTurns};
  const struct {
    std::string_view item;
    Gains expected;
  } filters[] = {{"instructions:u", {in_program, 0}},
                 {"instructions:k", {0, in_kernel}},
                 {"instructions:uk", {in_program, in_kernel}}};

  auto evidence = Sentence::of("of ", Grouped{in_program}, " instructions in ring 3 and ", Grouped{in_kernel},
                               " in ring 0, least of ", kTries, " samples");
  bool passed = true;
  for (const auto& filter : filters) {
    const Result<Gains> gains = measure_gains(inquiry, known, filter.item);
    if (!gains.ok())
      return inquiry.finding(Study::Rings, nullptr, "The ring filter could not be tested.",
                             Sentence::of(gains.reason()));
    print(evidence, ", ", filter.item, " counted ", Grouped{gains.value().from_program}, " and ",
          Grouped{gains.value().from_kernel});
    passed = passed && gains.value().from_program == filter.expected.from_program &&
             gains.value().from_kernel == filter.expected.from_kernel;
  }
  inquiry.finding(Study::Rings, nullptr,
                  passed ? "The ring filter is exact." : "The ring filter is not exact.", evidence,
                  [&](RecordWriter& record) { record.field("passed", passed); });
}

void list_counters(Sink& sink, const Pmu& pmu, CounterMask counters) {
  for (; counters != 0; counters &= counters - 1)
    print(sink, ' ', pmu.counter_name(static_cast<unsigned>(std::countr_zero(counters))));
}

void report_proofs(const Inquiry& inquiry) {
  const CoreCounters& counters = inquiry.counters;
  const CounterMask failed = counters.pmu->description().counters & ~counters.proved & ~counters.unproved;
  auto evidence = Sentence::of("each counted a known loop by itself; passed:");
  list_counters(evidence, *counters.pmu, counters.proved);
  if (failed != 0) put(evidence, "; failed:");
  list_counters(evidence, *counters.pmu, failed);
  if (counters.unproved != 0) put(evidence, "; cannot be tested:");
  list_counters(evidence, *counters.pmu, counters.unproved);
  inquiry.finding(Study::Rings, nullptr,
                  Sentence::of(std::popcount(counters.proved), " of ",
                               std::popcount(counters.proved | failed), " counters passed their proof."),
                  evidence);
}

}  // namespace

void conclude_rings(const Inquiry& inquiry) {
  if (!inquiry.observations.first(Study::Rings)) return;
  prove_ring_filter(inquiry);
  report_proofs(inquiry);
}

}  // namespace barecount
