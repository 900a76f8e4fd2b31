// Which events are exact? A row for each event, a column for each disturbance, and the best row first.
#include "kernel/core/answer/answer.h"
#include "kernel/core/results/summary.h"

namespace barecount {
namespace {

// The best first.
// clang-format off
enum class Rank : uint8_t {
  Exact, Offset, Subtractable, SpeculativeExact, SpeculativeSubtractable, Untested, CannotTell, Moved, NeverCounted,
  NoFinding, NotCounted
};
// clang-format on
constexpr auto names_of(Rank) {
  return name_list("exact", "repeatable, but offset", "exact after subtracting", "unmoved, but speculative",
                   "moved, and speculative", "not fully tested", "cannot tell", "not deterministic",
                   "never counted", "no finding", "not counted");
}

constexpr Column kGridColumns[] = {{"event", {}, false},
                                   {"code", {}, false},
                                   {"interrupt", "intr"},
                                   {"fault"},
                                   {"int 0x80", "int80"},
                                   {"VM exit", "exit"},
                                   {"skid"},
                                   {"verdict", {}, false}};
// These have no column. A remark names them where they add something.
constexpr Disturbance kOtherDisturbances[] = {Disturbance::PageWalk, Disturbance::Syscall,
                                              Disturbance::InterruptInRep, Disturbance::FaultInRep};

// With no known count, a call cannot be told apart from the instructions that make it.
Effect effect_on(const EventFindings& event, Disturbance cause) {
  const bool is_call = cause == Disturbance::Int80 || cause == Disturbance::Syscall;
  const Effect& effect = event.effects[cause];
  return is_call && event.calls_hold_own_work && effect.moves() ? Effect{.kind = Effect::Kind::CannotTell}
                                                                : effect;
}

// Whether `cause` is one in a rep, and adds another amount than the same one elsewhere.
bool differs_in_rep(const EventFindings& event, Disturbance cause) {
  if (cause != Disturbance::InterruptInRep && cause != Disturbance::FaultInRep) return false;
  const Effect &in_rep = event.effects[cause],
               &elsewhere = event.effects[cause == Disturbance::FaultInRep ? Disturbance::Fault
                                                                           : Disturbance::Interrupt];
  return in_rep.kind != Effect::Kind::NotMeasured &&
         (in_rep.kind != elsewhere.kind || in_rep.per.value != elsewhere.per.value);
}

Rank rank_of(const EventFindings& event) {
  if (!event.was_counted[Question::ExactEvent]) return Rank::NotCounted;
  if (event.never_counted) return Rank::NeverCounted;
  bool moves = false, scatters = false, is_obscured = event.cannot_tell, was_measured = false;
  for (const Disturbance cause : kEvery<Disturbance>) {
    if (cause == Disturbance::Smi) continue;
    const Effect effect = effect_on(event, cause);
    was_measured |= effect.kind != Effect::Kind::NotMeasured;
    moves |= effect.moves();
    scatters |= effect.kind == Effect::Kind::Scattered;
    scatters |=
        effect.kind == Effect::Kind::Exact && event.recommended == false && differs_in_rep(event, cause);
    is_obscured |= event.effects[cause].kind == Effect::Kind::CannotTell;
  }
  if (is_obscured) return Rank::CannotTell;
  if (scatters || (event.recommended == false && !moves)) return Rank::Moved;
  if (!event.recommended) return was_measured ? Rank::Untested : Rank::NoFinding;
  if (event.is_speculative) return moves ? Rank::SpeculativeSubtractable : Rank::SpeculativeExact;
  if (event.offset) return moves ? Rank::Moved : Rank::Offset;
  return moves ? Rank::Subtractable : Rank::Exact;
}

// Among equals, a replayer wants every overflow, a known meaning, one counter, no miscount, and an event
// that rises in every loop.
unsigned order_of(const EventFindings& event) {
  auto order = static_cast<unsigned>(rank_of(event));
  for (const bool is_worse : {event.overflow && event.overflow->missed > 0, event.meaning.empty(),
                              event.event.minus_code.has_value(), !event.miscounts.empty(),
                              event.meaning != name_of(Portable::Conditional)})
    order = 2 * order + (is_worse ? 1 : 0);
  return order;
}

// There is no room to sort, and there are only a few different orders.
void for_each_in_order(const CoreFindings& core, auto visit) {
  for (std::optional<unsigned> next = 0; next;) {
    const unsigned wanted = *std::exchange(next, std::nullopt);
    for (const EventFindings& event : core.events) {
      if (!event.was_asked[Question::ExactEvent]) continue;
      const unsigned order = order_of(event);
      if (order == wanted) visit(event);
      if (order > wanted) next = std::min(next.value_or(order), order);
    }
  }
}

Text<60> code_cell(const EventFields& event, bool is_netburst) {
  Text<60> text;
  const auto put_code = [&](Hex code, std::optional<Rings> rings) {
    is_netburst ? put(text, code) : put_perf_name(text, code, rings == Rings::User ? std::nullopt : rings);
  };
  event.code ? put_code(*event.code, event.rings) : put(text, '-');
  if (event.minus_code) put(text, event.is_sum ? '+' : '-');
  if (event.minus_code) put_code(*event.minus_code, event.minus_rings ? event.minus_rings : event.rings);
  return text;
}

Remark remark_on(const EventFindings& event, Rank rank) {
  Remark remark;
  if (event.is_speculative && rank >= Rank::Untested) remark.add("speculative");
  if (!event.meaning.empty() && !equal_ignoring_case(event.meaning, event.event.label))
    remark.add("counts ", event.meaning);
  if (event.event.config1) remark.add("config1=", *event.event.config1);
  for (const Disturbance cause : kOtherDisturbances) {
    const bool is_in_rep = cause == Disturbance::InterruptInRep || cause == Disturbance::FaultInRep;
    const Effect effect = effect_on(event, cause);
    const bool is_obscured = event.effects[cause].kind == Effect::Kind::CannotTell;
    if (is_in_rep ? differs_in_rep(event, cause) : effect.moves() || is_obscured)
      remark.add(name_of(cause), ' ', effect_cell(effect));
  }
  if (event.offset) remark.add(signed_cell(event.offset), " from a known count, undisturbed");
  if (event.overflow && event.overflow->missed > 0)
    remark.add(Grouped{event.overflow->missed}, " of ", Grouped{event.overflow->due}, " overflows missed");
  if (!event.miscounts.empty()) remark.add("miscounts in ", event.miscounts.size(), " of the classes");
  if (!event.caveat.empty() && !event.is_speculative) remark.add(event.caveat);
  return remark;
}

class Grid {
 public:
  Grid(const CoreFindings& core, AnswerSink& out) : core_(core), out_(out) {}

  void tell() {
    for_each_in_order(core_, [&](const EventFindings& event) {
      if (!std::exchange(has_rows_, true)) begin(event);
      add_row(event);
    });
    if (has_rows_) explain();
  }

 private:
  void begin(const EventFindings& best) {
    const Rank rank = rank_of(best);
    if (rank == Rank::Exact) {
      out_.sentence(
          Text<400>::of("Recommended: nothing moved ", best.event.label, '.',
                        best.perf.empty() ? "" : " For perf it is ", best.perf, best.perf.empty() ? "" : "."),
          Grade::Good);
    } else {
      out_.sentence(core_.is_guest ? "No event was found exact in this guest." : "No event was found exact.",
                    Grade::Fair);
    }
    out_.begin_table(kGridColumns);
  }

  void add_row(const EventFindings& event) {
    const Rank rank = rank_of(event);
    const auto cell = [&](Disturbance cause) {
      const Effect effect = effect_on(event, cause);
      has_kind_[static_cast<size_t>(effect.kind)] = true;
      return effect_cell(effect);
    };
    const std::optional<int64_t> skid = event.overflow ? event.overflow->largest_skid : std::nullopt;
    has_skid_ |= skid.has_value();
    has_obscured_ |= rank == Rank::CannotTell;
    has_speculative_ |= event.is_speculative;
    for (const Disturbance cause : kOtherDisturbances)
      was_tried_[cause] |= event.effects[cause].kind != Effect::Kind::NotMeasured;
    out_.row(name_list(event.event.label, code_cell(event.event, core_.is_netburst).view(),
                       cell(Disturbance::Interrupt).view(), cell(Disturbance::Fault).view(),
                       cell(Disturbance::Int80).view(), cell(Disturbance::VmExit).view(),
                       number_cell(skid).view(), name_of(rank)),
             remark_on(event, rank).text,
             rank == Rank::Exact        ? Grade::Good
             : rank <= Rank::CannotTell ? Grade::Fair
             : rank >= Rank::NoFinding  ? Grade::Plain
                                        : Grade::Poor);
  }

  void explain() const {
    const auto has = [&](Effect::Kind kind) { return has_kind_[static_cast<size_t>(kind)]; };
    if (has_obscured_)
      out_.sentence("cannot tell: this guest's host may be what moved it, which says nothing of the CPU.");
    if (core_.is_guest && has_skid_) out_.sentence("In a guest the skid includes the host's delay.");
    out_.sentence(Text<200>::of(
        "A figure is what one adds to the count", has(Effect::Kind::Scattered) ? "; ~ on average" : "",
        has(Effect::Kind::CannotTell) ? "; ? cannot be told from other work" : "", "; - not measured."));
    if (has_speculative_) out_.sentence("speculative: mispredicted branches can move it in other programs.");
    Text<100> others;
    for (const Disturbance cause : kOtherDisturbances) {
      if (was_tried_[cause]) print(others, others.empty() ? "" : ", ", name_of(cause));
    }
    if (!others.empty()) out_.sentence(Text<200>::of("Also tried: ", others, '.'));
    if (core_.is_netburst) out_.sentence("perf lays out NetBurst's codes in another way.");
  }

  const CoreFindings& core_;
  AnswerSink& out_;
  std::array<bool, 4> has_kind_{};
  EnumArray<Disturbance, bool> was_tried_;
  bool has_rows_ = false, has_skid_ = false, has_obscured_ = false, has_speculative_ = false;
};

}  // namespace

void tell_grid(const CoreFindings& core, AnswerSink& out) { Grid{core, out}.tell(); }

}  // namespace barecount
