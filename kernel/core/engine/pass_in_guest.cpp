// What a PassRunner does only where others share the counters: in a guest, and for idle events under Linux
// too.
#include <bit>

#include "kernel/core/engine/guest.h"
#include "kernel/core/engine/pass_runner.h"
#include "kernel/core/results/summary.h"

namespace barecount {

// Also refuses a pass that is too large for the host.
void PassRunner::add_witness() {
  const Host& host = *context_.host;
  const Pmu& pmu = *context_.description().pmu;
  const int needed = host_counters_for(pmu, pass_);
  if (needed > host.counters_at_once)
    refusal_ = fail("it takes ", needed, " of the host's counters, and only ", host.counters_at_once,
                    " move at once");
  const auto takes_its_counter = [&](const Assignment& each) {
    return pmu.footprint(each.event, each.counter).overlaps({benchmark_.witness_counter});
  };
  if (benchmark_.witness_counter != 0 && needed < host.counters_at_once &&
      std::ranges::none_of(pass_.counters, takes_its_counter))
    witness_ = assign(static_cast<unsigned>(std::countr_zero(benchmark_.witness_counter)), *host.witness);
}

// A counter for which the host has no room stands still, with no fault. So may one that Linux chose, since it
// was not proved. There a 0 is believed only from an event that is counted alone.
bool PassRunner::move_idle_members() {
  const bool has_doubt =
      context_.host ? context_.host->guards_against_starving : !context_.policy().chooses_counters;
  if (!has_doubt || members_.size() - pass_.software_events.size() < 2) return false;
  const auto is_idle = [&](size_t position) {
    return std::ranges::all_of(context_.sample.regions,
                               [&](const Region& region) { return region.readings[position] == 0; });
  };
  const unsigned passes = point_.passes;
  for (const Member& member : members_) {
    EventRow& row = benchmark_.rows[member.row];
    if (!row.software && (is_idle(member.plus) || is_idle(member.minus.value_or(member.plus))))
      row.placement->pass = point_.passes++;
  }
  return point_.passes != passes;
}

// The exits are what the witness counts beyond the program's own far branches. Those are its system calls,
// one for each return that we counted, unless it jumps far by other means too.
Status PassRunner::count_host_exits() {
  // The witness sees only ring 3.
  if (benchmark_.in_ring0()) return Done{};
  const size_t regions = benchmark_.regions.size();
  const auto stated =
      regions == 1 ? stated_count(*benchmark_.program, *context_.host->witness) : std::nullopt;
  bool is_bound = false;
  for (size_t region = 0; region < regions; ++region) {
    const bool is_copies = region == kCopiesRegionIndex && benchmark_.program->notes.copies();
    CountCell cell;
    TRY(correct({term(region, *witness_, name_of(kWitnessEvent)), std::nullopt, doses(region), is_copies},
                subtracted_, context_.arena, cell));
    const auto* const witnessed = std::get_if<Figures>(&cell.outcome);
    if (!witnessed || witnessed->cost_range) return Done{};
    int64_t fewest = INT64_MAX;
    for (size_t sample = 0; sample < samples_; ++sample) {
      auto& [returns, causes, after_progress, skid] = doses(region)[sample];
      const int64_t calls =
          returns[Transition::Entry] + returns[Transition::Int80] + returns[Transition::Syscall];
      fewest =
          std::min(fewest, causes[Cause::HostExits] = witnessed->samples[sample] - stated.value_or(calls));
    }
    if (fewest < 0 && !is_copies) return Done{};
    is_bound |= !stated && fewest > 0 && !is_copies;
  }
  known_doses_[Cause::HostExits] = {name_of(kWitnessEvent), is_bound};
  return Done{};
}

Status PassRunner::subtract_host_exits(const Member& member, Figures& figures) const {
  const auto each = [&](size_t position) {
    return per_host_exit(*context_.host, pass_.counters[position].event, calibration_[position]);
  };
  const std::optional<int64_t> plus = each(member.plus), minus = member.minus ? each(*member.minus) : 0;
  if (!plus || !minus) return Done{};
  figures.per_host_exit = *plus + *minus * member.sign;
  const DoseSeries* const exits = figures.dose(Cause::HostExits);
  if (!exits || figures.cost_range) return Done{};
  // A fast region takes each counter's reading from another run, so only exits that repeat can be matched.
  const auto repeats = [](Integers values) {
    return values.size() > 1 && judge(values, {}) != Verdict::Varies;
  };
  if (benchmark_.has_fast_regions && !(repeats(exits->samples) && repeats(figures.samples))) {
    const std::span<DoseSeries> others = TRY(context_.arena.take<DoseSeries>(figures.doses.size() - 1));
    std::ranges::remove_copy(figures.doses, others.begin(), Cause::HostExits, &DoseSeries::cause);
    figures.doses = others;
    return Done{};
  }
  const std::span<int64_t> rest = TRY(context_.arena.take<int64_t>(samples_));
  for (size_t sample = 0; sample < samples_; ++sample)
    rest[sample] = figures.samples[sample] - exits->samples[sample] * *figures.per_host_exit;
  if (!std::ranges::equal(rest, figures.samples)) figures.less_host_exits = rest;
  return Done{};
}

}  // namespace barecount
