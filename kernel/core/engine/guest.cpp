#include "kernel/core/engine/guest.h"

#include <bit>

namespace barecount {

Status examine_exits(const EngineContext& context, Calibrator& calibrator, CounterMask usable, Host& host) {
  const Program& loop = context.known.of(context.description().widest).proof;
  for (const Portable meaning : {Portable::Branches, kWitnessEvent, Portable::Conditional}) {
    const Result<ResolvedEvent> resolved = context.description().pmu->resolve(name_of(meaning));
    if (!resolved.ok() || (resolved.value().plus.counters & usable) == 0) continue;
    const CounterEvent& event = resolved.value().plus;
    Pass pass;
    pass.counters.push_back({static_cast<unsigned>(std::countr_zero(event.counters & usable)), event});
    TransitionSet needed;
    needed[Transition::HostExit] = true;
    PassCalibration found;
    TRY(context.source.program(pass));
    TRY(calibrator.calibrate(context, pass, {loop}, needed, found));
    const std::optional<int64_t> each = per_host_exit(host, event, found[0]);
    if (meaning == kWitnessEvent && each == 1) host.witness = event;
    if (meaning != kWitnessEvent && each == 0) host.unmoved_event = name_of(meaning);
    if (meaning == Portable::Branches) host.branches_per_exit = each.value_or(0);
    // The other two are kinds of branches.
    if (!host.unmoved_event.empty()) break;
  }
  return Done{};
}

CounterMask counters_at_once(const Host& host, CounterMask usable) {
  while (std::popcount(usable & kGeneralCounters) > host.counters_at_once)
    usable &= ~std::bit_floor(usable & kGeneralCounters);
  return usable;
}

// Linux gives a merged event a pair of its own, and KVM asks for one more for the guest's merge event.
// amd_is_pair_event_code in events/amd/core.c.
int host_counters_for(const Pmu& pmu, const Pass& pass) {
  int total = 0;
  for (const auto& [counter, event] : pass.counters) {
    if (counter < kFirstFixedCounter)
      total += std::popcount(pmu.footprint(event, counter).counters) > 1 ? 3 : 1;
  }
  return total;
}

CounterMask witness_counter(const Host& host, CounterMask usable, const Conditions& conditions) {
  const CounterMask general = counters_at_once(host, usable) & kGeneralCounters;
  const bool adds_far_branches =
      conditions.interrupts > 0U || conditions.faults > 0U || conditions.vmexits > 0U || conditions.overflow;
  if (!host.witness || adds_far_branches || std::popcount(general) < 2) return 0;
  return std::bit_floor(general & host.witness->counters);
}

std::optional<int64_t> per_host_exit(const Host& host, const CounterEvent& event,
                                     const Calibration& calibration) {
  const std::optional<Cost> cost = calibration.costs[Transition::HostExit];
  if (!cost || !cost->exact || calibration.counts == false) return std::nullopt;
  // Before Linux 5.17, KVM does not count the CPUID that it emulates, which hides one instruction of the
  // exit. But each branch that an exit adds is an instruction.
  return event.meaning == Portable::Instructions ? std::max(cost->least, host.branches_per_exit)
                                                 : cost->least;
}

Text<400> guest_caveat(const Host& host, const CountRecord& count) {
  Text<400> text;
  const Figures* const figures = count.figures();
  if (!figures) return text;
  const auto add = [&](const auto&... parts) { print(text, text.empty() ? "" : "; ", parts...); };
  if (count.conditions.cache == Warmth::Warm || count.conditions.tlb == Warmth::Warm)
    add("a guest's caches and TLB are only partly warm: starting a counter runs the host's perf code");
  if (count.conditions.pages > PageSize::Size4K) add("a guest's page is large only if its host's is");
  const bool is_off =
      figures->verdict == Verdict::Varies || (figures->verdict == Verdict::Offset && !figures->cost_range);
  // The exits that a program causes itself come in every sample. A study says by itself what it cannot tell.
  const bool repeats = figures->verdict == Verdict::Repeatable && figures->samples[0] != 0 && !count.study;
  const std::optional<int64_t> each = figures->per_host_exit;
  if (!figures->may_hide_host_exits()) {
    const bool is_bound = !figures->less_host_exits.empty() && figures->dose(Cause::HostExits)->bound == true;
    if (!is_bound || count.expected) return text;
    add("the host is a likely cause: each of its exits adds ", *each,
        ", and they cannot be told from far jumps");
  } else if (repeats) {
    add("may include exits to the host, which repeat if the program causes them, as CPUID does");
  } else if (!is_off) {
    return text;
  } else if (each) {
    add("the host is a likely cause: each of its exits adds ", *each, ", and they could not be counted");
  } else {
    add("the host may be a cause: what its exits add is not known");
  }
  if (!host.unmoved_event.empty()) print(text, ". They do not move ", host.unmoved_event);
  return text;
}

}  // namespace barecount
