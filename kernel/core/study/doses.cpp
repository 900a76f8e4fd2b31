#include "kernel/core/study/doses.h"

namespace barecount {
namespace {

using Kind = Series::Kind;

bool walks_were_counted(const Observations& observations) {
  bool any = false;
  observations.for_each(Study::PageWalks, [&](const Benchmark& benchmark) {
    any = any || (benchmark.walks && !benchmark.walks->raw.empty() && benchmark.walks->raw.front() > 0);
  });
  return any;
}

// The fewest walks that the state forces on a program whose parameter is the 4 KiB pages that it touches.
std::optional<int64_t> forced_walks(const Benchmark& benchmark) {
  const auto pages = benchmark.program->notes.parameter();
  if (!pages || !benchmark.in_effect.has(Condition::Tlb)) return std::nullopt;
  if (benchmark.in_effect.is(Condition::Tlb, "warm")) return 0;
  const uint64_t page_bytes = benchmark.in_effect.page_bytes();
  return static_cast<int64_t>(round_up(pages->value * kPageBytes, page_bytes) / page_bytes);
}

std::optional<int64_t> dose_of(Kind kind, const Benchmark& benchmark, const Count& count, size_t sample,
                               bool computed) {
  const Dose& dose = count.doses[sample];
  const auto if_asked = [&](Condition condition, int64_t amount) {
    return benchmark.in_effect.has(condition) ? std::optional{amount} : std::nullopt;
  };
  const auto if_only = [&](Crossing gate, Crossing other) {
    return dose.crossings[gate] != 0 && dose.crossings[other] == 0 ? std::optional{dose.crossings[gate]}
                                                                   : std::nullopt;
  };
  switch (kind) {
    case Kind::Interrupts: return if_asked(Condition::Interrupts, dose.interrupts);
    case Kind::InterruptsAfterProgress:
      return if_asked(Condition::Interrupts, dose.interrupts_after_progress);
    case Kind::Faults: return if_asked(Condition::Faults, dose.faults);
    case Kind::VmExits: return if_asked(Condition::VmExits, dose.vmexits);
    case Kind::Int80Calls: return if_only(Crossing::Int80, Crossing::Syscall);
    case Kind::SyscallCalls: return if_only(Crossing::Syscall, Crossing::Int80);
    case Kind::Smis: return 0;
    case Kind::PageWalks: break;
  }
  if (computed) return forced_walks(benchmark);
  return benchmark.walks && sample < benchmark.walks->raw.size() ? std::optional{benchmark.walks->raw[sample]}
                                                                 : std::nullopt;
}

}  // namespace

size_t most_points(const Observations& observations) {
  size_t points = 0;
  observations.for_each([&](const Benchmark& benchmark) {
    size_t most = 0;
    for (const Count& count : benchmark.counts)
      most = std::max(most, count.samples.size() + count.disturbed().size());
    points += most;
  });
  return points;
}

Gathered gather(const Observations& observations, Series series, std::string_view item,
                std::span<Point> room) {
  Gathered gathered;
  gathered.dose_is_computed = series.kind == Kind::PageWalks && !walks_were_counted(observations);
  // Calibration has taken the calls out of the net counts, and their cost is the question here.
  const bool is_calls = series.kind == Kind::Int80Calls || series.kind == Kind::SyscallCalls;
  size_t used = 0;
  observations.for_each(series.study, [&](const Benchmark& benchmark) {
    const Count* const count = measured_count(benchmark, item);
    if (!count ||
        (gathered.benchmark && gathered.benchmark->run.program.view() != benchmark.run.program.view()))
      return;
    const size_t used_before = used;
    for (size_t sample = 0; sample < count->samples.size(); ++sample) {
      const auto dose = dose_of(series.kind, benchmark, *count, sample, gathered.dose_is_computed);
      const int64_t value = is_calls                    ? count->raw[sample] - count->expected.value_or(0)
                            : series.kind == Kind::Smis ? count->raw[sample]
                                                        : count->samples[sample];
      if (dose) room[used++] = {*dose, value};
    }
    for (const DisturbedSample& hit : count->disturbed()) {
      if (series.kind == Kind::Smis && hit.nmis == 0) room[used++] = {hit.smis, hit.raw};
    }
    if (used == used_before) return;
    if (!gathered.benchmark) gathered.benchmark = &benchmark;
    if (is_calls ? !count->expected : series.kind == Kind::VmExits && count->cost_range)
      gathered.holds_own_work = true;
  });
  gathered.points = room.first(used);
  return gathered;
}

}  // namespace barecount
