#include "kernel/core/study/verdict.h"

#include <utility>

#include "kernel/core/results/summary.h"

namespace barecount {

static bool is_call(Disturbance cause) {
  return cause == Disturbance::Int80 || cause == Disturbance::Syscall;
}

std::optional<Disturbance> disturbance_of(std::optional<Cause> cause, Study study) {
  const bool in_rep = study == Study::Rep;
  switch (cause.value_or(Cause::Entry)) {
    case Cause::Interrupts: return in_rep ? Disturbance::InterruptInRep : Disturbance::Interrupt;
    case Cause::Faults: return in_rep ? Disturbance::FaultInRep : Disturbance::Fault;
    case Cause::Int80Calls: return Disturbance::Int80;
    case Cause::SyscallCalls: return Disturbance::Syscall;
    case Cause::VmExits: return Disturbance::VmExit;
    case Cause::PageWalks: return Disturbance::PageWalk;
    case Cause::Smis: return Disturbance::Smi;
    default: return std::nullopt;
  }
}

void EventEvidence::add(const CountRecord& count, bool is_guest) {
  const Figures* const figures = count.figures();
  if (!figures) return;
  is_speculative |= count.speculative == true;
  has_counted |= std::ranges::any_of(figures->samples, [](int64_t sample) { return sample != 0; });
  if (!offset && (count.study == Study::Interrupts || count.study == Study::Faults) &&
      figures->verdict == Verdict::Offset && figures->holds_only_the_program(is_guest))
    offset = summarize(count).difference;
}

void EventEvidence::add(const EffectRecord& effect) {
  const auto fill = [&](std::optional<Disturbance> cause, std::optional<Thousandths> per) {
    if (cause && per && !has_finding_[*cause]) effects_[*cause] = Effect::of(*per, effect.exact);
  };
  if (effect.cause != Cause::Syscalls) return fill(disturbance_of(effect.cause), effect.per);
  calls_hold_own_work_ |= effect.includes_own_work == true;
  is_difference_ = effect.event.minus_code && !effect.event.is_sum;
  fill(Disturbance::Int80, effect.by_gate ? effect.by_gate->int80 : effect.per);
  fill(Disturbance::Syscall, effect.by_gate ? effect.by_gate->syscall : std::nullopt);
}

void EventEvidence::add(const FindingRecord& finding) {
  const auto* const measured = finding.as<EffectFinding>();
  const auto cause = measured ? disturbance_of(measured->cause, finding.study) : std::nullopt;
  if (!cause || (!measured->per && measured->cannot_tell != true)) return;
  const Effect found = measured->per ? Effect::of(*measured->per, measured->exact == true)
                                     : Effect{.kind = Effect::Kind::CannotTell};
  Effect& known = effects_[*cause];
  if (!std::exchange(has_finding_[*cause], true) || !measured->per) {
    known = found;
  } else if (!is_obscured(*cause) && known != found) {
    // Two programs with different slopes leave nothing that could be subtracted.
    known = Effect::of(known.per.value != 0 ? known.per : found.per, false);
  }
}

// With no known count, a call cannot be told apart from the instructions that make it.
Effect EventEvidence::effect(Disturbance cause) const {
  const bool is_own_work = is_call(cause) && calls_hold_own_work_ && effects_[cause].moves();
  return is_own_work ? Effect{.kind = Effect::Kind::CannotTell} : effects_[cause];
}

bool EventEvidence::differs_in_rep(Disturbance cause) const {
  if (cause != Disturbance::InterruptInRep && cause != Disturbance::FaultInRep) return false;
  const Disturbance elsewhere =
      cause == Disturbance::FaultInRep ? Disturbance::Fault : Disturbance::Interrupt;
  return effects_[cause].was_measured() && effects_[cause] != effects_[elsewhere];
}

bool EventEvidence::skips(Disturbance cause) const {
  return is_call(cause) && !is_difference_ && effect(cause).kind == Effect::Kind::Exact &&
         effect(cause).per.value == -1000;
}

EventVerdict EventEvidence::verdict() const {
  using enum EventVerdict;
  const bool is_tested =
      effects_[Disturbance::Interrupt].was_measured() && effects_[Disturbance::Fault].was_measured();
  bool moves = false, scatters = varies, was_measured = false;
  for (const Disturbance cause : kEvery<Disturbance>) {
    if (cause == Disturbance::Smi) continue;
    if (is_obscured(cause)) return CannotTell;
    was_measured |= effects_[cause].was_measured();
    moves |= is_moved_by(cause);
    scatters |= effect(cause).kind == Effect::Kind::Scattered || (is_tested && differs_in_rep(cause));
  }
  if (scatters) return NotDeterministic;
  if (!is_tested) return was_measured ? NotFullyTested : NoFinding;
  if (!moves && !has_counted) return NeverCounted;
  if (is_speculative) return moves ? SpeculativeSubtractable : SpeculativeExact;
  if (offset) return moves ? NotDeterministic : Offset;
  return moves ? Subtractable : Exact;
}

Text<200> EventEvidence::describe() const {
  Text<200> moved, unmoved;
  for (const Disturbance cause : kEvery<Disturbance>) {
    if (cause == Disturbance::Smi) continue;
    if (is_obscured(cause)) return Text<200>::of("it moved, and the host's exits may be why");
    if (is_moved_by(cause)) {
      print(moved, moved.empty() ? "moved by " : ", ", plural_of(cause));
    } else if (effect(cause).kind == Effect::Kind::Exact) {
      print(unmoved, unmoved.empty() ? "unmoved by " : ", ", plural_of(cause));
    }
  }
  return moved.empty() ? unmoved : moved;
}

void set_verdict(VerdictFinding& finding, EventVerdict verdict) {
  finding.verdict = verdict;
  finding.recommended = verdict == EventVerdict::Exact;
  if (verdict == EventVerdict::NeverCounted) finding.never_counted = true;
  if (verdict == EventVerdict::CannotTell) finding.cannot_tell = true;
}

Text<640> describe_verdict(std::string_view event, const VerdictFinding& finding) {
  using enum EventVerdict;
  const auto of = [](const auto&... parts) { return Text<640>::of(parts...); };
  const EventVerdict verdict = finding.verdict.value_or(NoFinding);
  switch (verdict) {
    case Exact:
      return of("Recommended: nothing moved ", event, finding.perf.empty() ? "" : ". For perf it is ",
                finding.perf, '.');
    case SpeculativeExact:
    case SpeculativeSubtractable:
      return of(event, " is ", name_of(verdict), ": mispredicted branches can move it in other programs.");
    case CannotTell: return of("This guest cannot tell whether ", event, " is exact.");
    case NeverCounted: return of("Never counted: ", event, " was 0 in every sample.");
    case NoFinding: return of("There is no finding on ", event, ": no cause was given in three doses.");
    default: return of(event, " is ", name_of(verdict), '.');
  }
}

}  // namespace barecount
