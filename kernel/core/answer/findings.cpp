#include "kernel/core/answer/findings.h"

#include "kernel/core/answer/answer.h"
#include "kernel/core/results/summary.h"

namespace barecount {
namespace {

Question question_of(Study study) {
  switch (study) {
    case Study::Instructions: return Question::Instructions;
    case Study::Cache: return Question::Cache;
    case Study::Overflow: return Question::Overflow;
    case Study::Smis: return Question::Smis;
    default: return Question::ExactEvent;
  }
}

std::optional<Disturbance> disturbance_of(std::optional<Cause> cause, bool in_rep = false) {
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

Effect effect_of(Thousandths per, bool is_exact) {
  return {per, is_exact ? Effect::Kind::Exact : Effect::Kind::Scattered};
}

// Two programs with different slopes leave nothing that could be subtracted.
void merge(Effect& known, Effect found) {
  found.has_finding = true;
  if (!known.has_finding || (known.kind == Effect::Kind::CannotTell && found.moves())) {
    known = found;
  } else if (found.kind == Effect::Kind::CannotTell) {
    if (!known.moves()) known = found;
  } else if (known.kind != Effect::Kind::CannotTell &&
             (known.per.value != found.per.value || known.kind != found.kind)) {
    known = {known.per.value != 0 ? known.per : found.per, Effect::Kind::Scattered, true};
  }
}

// The surplus of a count that holds nothing but its program's work.
std::optional<int64_t> undisturbed_offset(const CountRecord& count, bool is_guest) {
  const Figures& figures = *count.figures();
  const auto has_struck = [](const DoseSeries& dose) {
    return std::ranges::any_of(dose.samples, [](int64_t amount) { return amount != 0; });
  };
  if ((count.study != Study::Interrupts && count.study != Study::Faults) ||
      figures.verdict != Verdict::Offset || figures.cost_range ||
      std::ranges::any_of(figures.doses, has_struck) || (is_guest && figures.may_hide_host_exits()))
    return std::nullopt;
  return summarize(count).difference;
}

struct Fingerprint final : AnswerSink {
  void sentence(std::string_view text, Grade /*grade*/) override {
    hash = hash_of("\n", hash_of(text, hash));
  }
  void begin_table(std::span<const Column> /*columns*/) override {}
  void row(Texts cells, std::string_view remark, Grade grade) override {
    for (const std::string_view cell : cells) sentence(cell, grade);
    sentence(remark, grade);
  }

  uint64_t hash = hash_of("");
};

}  // namespace

void Findings::add(const AnyRecord& record) {
  if (is_whole_) is_whole_ = std::visit([this](const auto& typed) { return take(typed).ok(); }, record);
}

Status Findings::take(const MachineRecord& machine) {
  source_ = machine.source;
  is_netburst_ = machine.vendor == "GenuineIntel" && machine.family == 15U;
  return Done{};
}

Status Findings::take(const PmuRecord& pmu) {
  CoreFindings& core = *TRY(find(pmu.core));
  core.is_guest |= pmu.guest == true;
  core.counts_smis = !pmu.smi_source.empty();
  return Done{};
}

// The figures of an answer are the findings'. Counts only say why some are missing, and what an event is.
Status Findings::take(const CountRecord& count) {
  if (!count.study || count.study == Study::None) return Done{};
  CoreFindings& core = *TRY(find(count.core));
  const Question question = question_of(*count.study);
  Topic& topic = core.topics[question];
  EventFindings& event = *TRY(find(core, count.event));
  topic.was_asked = event.was_asked[question] = true;
  topic.disturbed_samples += std::clamp<int64_t>(count.disturbed_total.value_or(0), 0, UINT32_MAX);
  if (count.refusal()) return note_refusal(*count.refusal(), topic);
  event.was_counted[question] = true;
  event.is_speculative |= count.speculative == true;
  // A guest's caveat is of one count.
  if (event.caveat.empty() && !core.is_guest) event.caveat = TRY(keep(count.caveat));
  if (!event.offset) event.offset = undisturbed_offset(count, core.is_guest);
  return Done{};
}

Status Findings::note_refusal(const Refusal& refusal, Topic& topic) {
  constexpr std::string_view kRest = "for other reasons";
  const auto is_listed = [&](std::string_view reason) {
    for (RefusedCounts& listed : topic.refusals) {
      if (listed.refusal.kind == refusal.kind && listed.refusal.reason == reason) return ++listed.counts != 0;
    }
    return false;
  };
  const bool has_room = topic.refusals.size() < Topic::kMostReasons;
  if (is_listed(refusal.reason) || (!has_room && is_listed(kRest))) return Done{};
  const std::string_view reason = TRY(keep(has_room ? refusal.reason : kRest));
  *TRY(topic.refusals.append(arena_)) = {{refusal.kind, reason}, 1};
  return Done{};
}

Status Findings::take(const EffectRecord& effect) {
  CoreFindings& core = *TRY(find(effect.core));
  EventFindings& event = *TRY(find(core, effect.event));
  const auto fill = [&](std::optional<Disturbance> cause, std::optional<Thousandths> per) {
    if (!cause || !per) return;
    const Question question = cause == Disturbance::Smi ? Question::Smis : Question::ExactEvent;
    core.topics[question].was_asked = event.was_asked[question] = event.was_counted[question] = true;
    if (!event.effects[*cause].has_finding) event.effects[*cause] = effect_of(*per, effect.exact);
  };
  if (effect.cause == Cause::Syscalls) {
    event.calls_hold_own_work |= effect.includes_own_work == true;
    fill(Disturbance::Int80, effect.by_gate ? effect.by_gate->int80 : effect.per);
    fill(Disturbance::Syscall, effect.by_gate ? effect.by_gate->syscall : std::nullopt);
  } else {
    fill(disturbance_of(effect.cause), effect.per);
  }
  return Done{};
}

Status Findings::take(const FindingRecord& finding) {
  CoreFindings& core = *TRY(find(finding.core));
  const Question question = question_of(finding.study);
  Topic& topic = core.topics[question];
  topic.was_asked = true;
  if (!finding.event.label.empty()) {
    EventFindings& event = *TRY(find(core, finding.event));
    event.was_asked[question] = event.was_counted[question] = true;
    event.is_speculative |= finding.speculative == true;
    if (finding.event.meaning && !event.was_surveyed) event.meaning = name_of(finding.event.meaning);
    if (TRY(place(finding, core, event))) return Done{};
  }
  const bool is_bad = finding.passed == false;
  const OtherFinding kept{TRY(keep(finding.text)),
                          TRY(keep(is_bad || question == Question::Smis ? finding.evidence : "")), is_bad};
  *TRY(topic.other_findings.append(arena_)) = kept;
  return Done{};
}

Result<bool> Findings::place(const FindingRecord& finding, CoreFindings& core, EventFindings& event) {
  if (const auto cause = disturbance_of(finding.cause, finding.study == Study::Rep)) {
    if (finding.cannot_tell == true) merge(event.effects[*cause], {.kind = Effect::Kind::CannotTell});
    if (finding.per) merge(event.effects[*cause], effect_of(*finding.per, finding.exact == true));
  } else if (finding.study == Study::Meaning) {
    event.was_surveyed = true;
    event.meaning = TRY(keep(finding.equals));
    return finding.passed != false;
  } else if (finding.recommended) {
    event.recommended = finding.recommended;
    event.never_counted = finding.never_counted == true;
    event.cannot_tell = finding.cannot_tell == true;
    event.perf = TRY(keep(finding.perf));
  } else if (finding.due && finding.missed) {
    event.overflow = {*finding.due, *finding.missed, finding.largest_skid};
  } else if (finding.study == Study::Instructions && finding.per) {
    const Miscount kept{TRY(keep(finding.benchmark)), TRY(keep(finding.conditions)),
                        effect_of(*finding.per, finding.exact == true)};
    *TRY(event.miscounts.append(arena_)) = kept;
  } else if (finding.checked) {
    event.classes_checked = finding.checked;
    event.classes_unchecked = finding.unchecked;
  } else if (finding.lines && finding.surplus && finding.unexplained) {
    const CacheAccount kept{
        &event,           TRY(keep(finding.conditions)), *finding.lines,
        *finding.surplus, *finding.unexplained,          finding.causes.value_or(SurplusCauses{}),
        std::nullopt};
    *TRY(core.cache_accounts.append(arena_)) = kept;
  } else if (finding.shuffled && !core.cache_accounts.empty() && core.cache_accounts.back().event == &event &&
             core.cache_accounts.back().lines == finding.lines) {
    core.cache_accounts.back().shuffled = finding.shuffled;
  } else {
    // Histograms are evidence. The first release named no cause, but its `effect` records do.
    return !finding.histogram.empty() || (finding.per && finding.study == Study::Syscalls) ||
           (finding.per && finding.study == Study::PageWalks);
  }
  return true;
}

Result<CoreFindings*> Findings::find(CoreFields core) {
  for (CoreFindings& known : cores_) {
    if (known.core.number == core.number) return &known;
  }
  CoreFindings* const added = TRY(cores_.append(arena_));
  added->core = core;
  added->source = source_ ? name_of(*source_) : "unknown";
  added->is_guest = source_ == Source::Vm || source_ == Source::VmOnModel;
  added->is_netburst = is_netburst_;
  added->all_cores = &cores_;
  return added;
}

Result<EventFindings*> Findings::find(CoreFindings& core, const EventFields& event) {
  EventFindings*& chain =
      core.events_by_hash[static_cast<uint32_t>(hash_of(event.label)) % core.events_by_hash.size()];
  EventFindings* found = chain;
  while (found && found->event.label != event.label) found = found->same_hash;
  if (!found) {
    const std::string_view label = TRY(keep(event.label));
    found = TRY(core.events.append(arena_));
    found->event.label = label;
    found->same_hash = std::exchange(chain, found);
  }
  if (!found->event.code) {
    const std::string_view label = found->event.label;
    found->event = event;
    found->event.label = label;
  }
  return found;
}

Result<std::string_view> Findings::keep(std::string_view text) {
  const std::span<char> letters = TRY(arena_.take<char>(text.size()));
  std::ranges::copy(text, letters.begin());
  return std::string_view{letters.data(), letters.size()};
}

Result<std::string_view> Findings::keep(const std::optional<Conditions>& conditions) {
  return keep(conditions && *conditions != Conditions{} ? ConditionsText::of(*conditions) : ConditionsText{});
}

void Findings::finish() {
  for (const Question question : kEvery<Question>) {
    for (CoreFindings& core : cores_) {
      Topic& topic = core.topics[question];
      if (!topic.was_asked) continue;
      Fingerprint fingerprint;
      Answer{question, core}.tell(fingerprint);
      topic.fingerprint = fingerprint.hash;
      // The grid shows the skids of its own events, which may be all.
      topic.was_asked = topic.fingerprint != Fingerprint{}.hash;
      for (const CoreFindings& earlier : cores_) {
        if (&earlier == &core || topic.same_as) break;
        if (earlier.core.type == core.core.type && earlier.topics[question].fingerprint == topic.fingerprint)
          topic.same_as = &earlier;
      }
    }
  }
}

}  // namespace barecount
