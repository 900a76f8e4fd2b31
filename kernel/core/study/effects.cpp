// What one interrupt, fault, page walk, system call, VM exit or SMI adds to each event.
#include "kernel/core/results/summary.h"
#include "kernel/core/study/dose_response.h"
#include "kernel/core/study/meaning.h"

namespace barecount {
namespace {

constexpr size_t kMostPointsInRecord = 64;

struct CauseStudy {
  DoseKind kind;
  std::optional<Cause> effect;  // As an effect record names it. Nothing for one that only has findings.
  std::string_view one, many;
};

constexpr CauseStudy kCauseStudies[] = {
    {{Study::Interrupts, Cause::Interrupts}, Cause::Interrupts, "interrupt", "interrupts"},
    {{Study::Faults, Cause::Faults}, Cause::Faults, "page fault", "page faults"},
    {{Study::PageWalks, Cause::PageWalks}, Cause::PageWalks, "page walk", "page walks"},
    {{Study::Syscalls, Cause::Int80Calls}, Cause::Syscalls, "int 0x80 call", "int 0x80 calls"},
    {{Study::Syscalls, Cause::SyscallCalls}, Cause::Syscalls, "SYSCALL call", "SYSCALL calls"},
    {{Study::VmExits, Cause::VmExits}, Cause::VmExits, "VM exit by CPUID", "VM exits by CPUID"},
    {{Study::Rep, Cause::Interrupts}, {}, "interrupt in a rep", "interrupts in a rep"},
    {{Study::Rep, Cause::Faults}, {}, "page fault in a rep", "page faults in a rep"},
    {{Study::Smis, Cause::Smis}, Cause::Smis, "SMI", "SMIs"},
};

class EventEffects {
 public:
  EventEffects(const StudyContext& context, Counts counts, std::span<Point> room)
      : context_(context), counts_(counts), event_(counts[0]->event), room_(room) {}

  void conclude() {
    for (const CauseStudy& study : kCauseStudies) {
      std::optional<bool> moves = given_effect(study);
      for_each_series(study.kind, [&](const CountRecord& first) {
        if (const auto moved = examine(study, first)) moves = moves.value_or(false) || *moved;
      });
      if (!moves || study.kind.study == Study::Smis) continue;
      Sentence& list = *moves ? moved_by_ : unmoved_by_;
      print(list, list.empty() ? "" : ", ", study.many);
      if (study.effect == Cause::Interrupts || study.effect == Cause::Faults) ++main_causes_tested_;
    }
    if (is_obscured_by_host_) {
      context_.conclude(
          {.event = event_,
           .recommended = false,
           .speculative = counts_[0]->speculative,
           .cannot_tell = true},
          Sentence::of(event_.label, " is not deterministic in this guest, which says nothing of the CPU."),
          Sentence::of("it moved, and the host's exits may be why"));
    } else if (main_causes_tested_ == 2) {
      recommend();
    }
  }

 private:
  // Calls `visit` with the first count of each set that differs only in the dose.
  template <class Visit>
  void for_each_series(DoseKind kind, Visit visit) const {
    const auto is_alike = [&](const CountRecord& left, const CountRecord& right) {
      return right.study != kind.study || differ_only_in_dose(kind, left, right);
    };
    for_each_distinct(counts_, is_alike, [&](const CountRecord& first) {
      if (first.study == kind.study) visit(first);
    });
  }

  std::optional<Line> line_for(const CountRecord& first, DoseKind kind) const {
    return fit_line(gather_doses(counts_, first, kind, room_).points);
  }

  std::optional<Thousandths> first_slope(DoseKind kind) const {
    std::optional<Line> line;
    for_each_series(kind, [&](const CountRecord& first) { line = line ? line : line_for(first, kind); });
    return line ? std::optional{line->slope} : std::nullopt;
  }

  std::optional<bool> given_effect(const CauseStudy& study) const {
    std::optional<bool> moves;
    context_.for_each<EffectRecord>([&](const EffectRecord& effect) {
      if (effect.event.label != event_.label || effect.cause != study.effect) return;
      const auto per = !effect.by_gate                         ? effect.per
                       : study.kind.cause == Cause::Int80Calls ? effect.by_gate->int80
                                                               : effect.by_gate->syscall;
      if (per && !(effect.includes_own_work == true && per->value != 0))
        moves = per->value != 0 || !effect.exact;
    });
    return moves;
  }

  // Whether the cause moves the count. Nothing where these counts cannot tell.
  std::optional<bool> examine(const CauseStudy& study, const CountRecord& first) {
    // An interrupt that arrives before the program has moved may not count on silicon.
    DoseKind kind = study.kind;
    if (const auto by_arrival = line_for(first, kind);
        kind.cause == Cause::Interrupts && by_arrival && !by_arrival->exact) {
      const auto by_progress = line_for(first, {kind.study, kind.cause, true});
      kind.after_progress = by_progress && by_progress->exact;
    }
    const DoseResponse response = gather_doses(counts_, first, kind, room_);
    const std::optional<Line> line = fit_line(response.points);
    const bool holds_exit_loop =
        line && !line->flat && response.holds_own_work && kind.cause == Cause::VmExits;
    if (!line || holds_exit_loop) {
      // A cause that this machine could not give has its reason in the counts.
      if (std::ranges::all_of(response.points, [](const Point& point) { return point.dose == 0; })) return {};
      context_.conclude(
          {.event = event_, .study = kind.study, .cause = kind.cause},
          Sentence::of("The effect of ", study.many, " on ", event_.label, " was not measured."),
          line ? Sentence::of("the loop that gives the exits raises it too, by an unknown amount")
               : Sentence::of("fewer than three different doses were delivered in ", response.points.size(),
                              " samples of ", first.program));
      return {};
    }
    // A guest's interrupts go through the host, and its faults may, so even an exact line can hold exits.
    const bool can_exit = kind.cause == Cause::Interrupts || kind.cause == Cause::Faults;
    if (context_.is_guest() && response.may_hide_host_exits && !line->flat && (can_exit || !line->exact)) {
      is_obscured_by_host_ = true;
      context_.conclude(
          {.event = event_, .study = kind.study, .cause = kind.cause, .cannot_tell = true},
          Sentence::of("This guest cannot tell the effect of ", study.many, " on ", event_.label, '.'),
          Sentence::of("the host's exits may add to it, and could not be counted apart from them"));
      return {};
    }
    tell(study, kind, first, response, *line);
    if (study.effect && !std::exchange(has_effect_[*study.effect], true))
      write_effect(study, first, *line, kind);
    if (response.holds_own_work && !line->flat) return {};
    return !line->flat;
  }

  void tell(const CauseStudy& study, DoseKind kind, const CountRecord& first, const DoseResponse& response,
            const Line& line) const {
    Sentence text;
    if (line.flat) {
      print(text, event_.label, " is not moved by ", study.many, '.');
    } else {
      print(text, "Each ", study.one, " adds ", line.exact ? "" : "about ", line.slope, " to ", event_.label,
            response.holds_own_work ? ", with its own instructions" : "",
            line.exact ? "." : ", but not exactly.");
    }
    auto evidence = Sentence::of(response.points.size(), " samples of ", first.program);
    if (first.region != kWholeProgram) print(evidence, ", region ", first.region);
    print(evidence, ", with ", Grouped{line.least_dose}, " to ", Grouped{line.most_dose}, ' ', study.many,
          kind.after_progress ? " after progress" : "",
          response.dose_is_computed ? " (the fewest possible, since none were counted)" : "",
          line.exact ? ", all on one line" : ", not on one line");
    context_.conclude(
        {.event = event_, .study = kind.study, .per = line.slope, .exact = line.exact, .cause = kind.cause},
        text, evidence);
  }

  void write_effect(const CauseStudy& study, const CountRecord& first, const Line& line,
                    DoseKind kind) const {
    EffectRecord effect{context_.pmu.core, event_, *study.effect, line.slope, line.exact, first.program};
    if (effect.cause == Cause::Syscalls) {
      effect.by_gate = {first_slope({Study::Syscalls, Cause::Int80Calls}),
                        first_slope({Study::Syscalls, Cause::SyscallCalls})};
    }
    const DoseResponse response = gather_doses(counts_, first, kind, room_);
    FixedVector<IntegerPair, kMostPointsInRecord> points;
    const size_t stride = (response.points.size() + kMostPointsInRecord - 1) / kMostPointsInRecord;
    for (size_t index = 0; index < response.points.size(); index += stride)
      points.push_back({response.points[index].dose, response.points[index].count});
    effect.samples = response.points.size();
    effect.points = points;
    if (response.holds_own_work) effect.includes_own_work = true;
    context_.out.add(effect);

    // What is left of the surplus at no calls is the entry's, unless markers left that outside.
    if (effect.cause != Cause::Syscalls || response.holds_own_work || !line.intercept ||
        first.region != kWholeProgram)
      return;
    context_.out.add(EffectRecord{effect.core, event_, Cause::Entry, Thousandths{*line.intercept * 1000},
                                  true, effect.benchmark, effect.samples});
  }

  void recommend() const {
    FindingRecord finding{.event = event_, .recommended = false, .speculative = counts_[0]->speculative};
    const std::optional<Meaning> meaning = find_meaning(context_, event_.label);
    const auto formula = meaning && meaning->equals ? Text<80>::of(*meaning->equals) : Text<80>{};
    if (meaning) finding.event.meaning = meaning->portable();
    finding.equals = formula;
    if (meaning && !meaning->varies_in.empty()) {
      return context_.conclude(finding, Sentence::of(event_.label, " is not deterministic here."),
                               Sentence::of("its samples differed in ", meaning->varies_in));
    }
    if (!moved_by_.empty()) {
      return context_.conclude(finding, Sentence::of(event_.label, " is not deterministic here."),
                               Sentence::of("moved by ", moved_by_));
    }
    const auto has_counted = [](const CountRecord* count) {
      return std::ranges::any_of(count->figures()->samples, [](int64_t sample) { return sample != 0; });
    };
    if (std::ranges::none_of(counts_, has_counted)) {
      finding.never_counted = true;
      return context_.conclude(finding,
                               Sentence::of("Never counted: ", event_.label, " was 0 in every sample."),
                               Sentence::of("nothing shows that it counts, or what would move it"));
    }
    auto text = Sentence::of("Recommended: nothing moved ", event_.label, '.');
    Text<60> perf;
    // perf lays out NetBurst's codes in another way than we do.
    if (event_.code && !(context_.machine.vendor == "GenuineIntel" && context_.machine.family == 15U)) {
      put_perf_name(perf, *event_.code, event_.rings);
      if (event_.minus_code) put(perf, event_.is_sum ? " + " : " - ");
      if (event_.minus_code)
        put_perf_name(perf, *event_.minus_code, event_.minus_rings ? event_.minus_rings : event_.rings);
      print(text, " For perf it is ", perf, '.');
    }
    if (counts_[0]->speculative == true)
      put(text,
          " But it also counts speculative work, so mispredicted branches can move it in other programs.");
    finding.recommended = true;
    finding.perf = perf;
    context_.conclude(finding, text, Sentence::of("unmoved by ", unmoved_by_));
  }

  const StudyContext& context_;
  Counts counts_;
  const EventFields& event_;
  std::span<Point> room_;
  Sentence moved_by_, unmoved_by_;
  unsigned main_causes_tested_ = 0;
  bool is_obscured_by_host_ = false;
  EnumArray<Cause, bool> has_effect_;
};

}  // namespace

Status conclude_effects(const StudyContext& context) {
  const Counts counts = TRY(context.select([](const CountRecord& count) {
    const auto serves = [&](const CauseStudy& study) { return study.kind.study == count.study; };
    return has_samples(count) && std::ranges::any_of(kCauseStudies, serves);
  }));
  size_t most_points = 0;
  for_each_event(counts, [&](Counts of_event) {
    size_t points = 0;
    for (const CountRecord* count : of_event)
      points += count->figures()->samples.size() + count->figures()->disturbed.size();
    most_points = std::max(most_points, points);
  });
  const std::span<Point> room = TRY(context.scratch.take<Point>(most_points));
  for_each_event(counts, [&](Counts of_event) { EventEffects{context, of_event, room}.conclude(); });
  return Done{};
}

}  // namespace barecount
