#include "kernel/core/engine/screening.h"

#include <bit>

#include "kernel/core/study/fit.h"

namespace barecount {
namespace {

constexpr unsigned kUnitMasks = 256, kMostCheckpoints = 32;
constexpr size_t kMostRepeatable = 1024;
// Interrupts come 100,000 ticks apart, so a short program has room for few.
constexpr uint64_t kInterruptDoses[] = {2, 8}, kFaultDoses[] = {8, 32};
constexpr unsigned kSamplesOfDose = 2;

// One event on its way through the tests.
struct Trial {
  using Points = FixedVector<Point, 1 + 2 * kSamplesOfDose>;

  std::string_view listed = {};  // Empty for a code of the search.
  Text<16> searched = {};
  uint64_t code = 0;
  ScreenedEvent found = {};
  Points by_interrupts = {}, by_progress = {}, by_faults = {};
  bool is_dropped = false;

  std::string_view item() const { return listed.empty() ? searched.view() : listed; }
};

// An event that counts under any unit mask should count under one of these.
bool is_probe(unsigned umask) { return std::popcount(umask) <= 1 || umask == 0xFF; }

bool has_same_code(const EventFields& left, const EventFields& right, uint64_t ignored_bits) {
  const auto codes = [&](const EventFields& event) {
    const auto value = [](std::optional<Hex> code) { return code ? code->value : UINT64_MAX; };
    return std::array{value(event.code) & ~ignored_bits, value(event.config1), value(event.minus_code),
                      value(event.minus_config1)};
  };
  return left.code && codes(left) == codes(right) && left.rings == right.rings &&
         left.minus_rings == right.minus_rings && left.is_sum == right.is_sum;
}

class Screener {
 public:
  Screener(SparseObserver& observer, CoreState& core, const Run& run)
      : observer_(observer), context_(observer.context()), run_(run), counter_(observer, core, run) {}

  Result<Screening> screen(Texts items, bool searches_codes) {
    const unsigned numbers = searches_codes ? context_.description().pmu->event_numbers() : 0;
    work_ = TRY(context_.arena.take<Work>(1)).data();
    events_ = TRY(context_.arena.take<RepeatableEvent>(
        std::min(items.size() + size_t{numbers} * kUnitMasks, kMostRepeatable)));
    varying_ = TRY(context_.arena.take<std::string_view>(items.size()));
    TRY(find_doses());
    const size_t batch =
        std::min<size_t>((items.size() + kMostCheckpoints - 1) / kMostCheckpoints, kUnitMasks);
    for (size_t first = 0; first < items.size(); first += batch)
      TRY(screen_listed(items.subspan(first, std::min(batch, items.size() - first))));
    for (unsigned first = 0; first < numbers; first += numbers / kMostCheckpoints)
      TRY(search(first, first + numbers / kMostCheckpoints));

    if (record_.failed != 0)
      report(Reason::of(record_.failed, " events failed in the screening, first because ", first_failure_));
    record_.core = context_.description().core;
    record_.benchmark = run_.label;
    if (numbers != 0) record_.searched = true;
    record_.varying_events = varying_.first(varying_size_);
    return Screening{record_, events_.first(size_)};
  }

 private:
  // Too large for a stack.
  struct Work {
    FixedVector<Trial, kUnitMasks> trials;
    FixedVector<std::string_view, kUnitMasks> items;
    FixedVector<uint64_t, kUnitMasks> counting_probes;
  };

  void report(std::string_view error) const { context_.results.add(ErrorRecord{error, run_.line}); }

  // Leaves out the doses that this machine cannot give.
  Status find_doses() {
    undosed_ = dosed_ = TRY(counter_.undosed_conditions());
    const std::string_view item = name_of(Portable::Instructions);
    Status can_count = Done{};
    TRY(counter_.count({&item, 1}, undosed_, 1, [&](size_t, const CountRecord& count) {
      if (count.refusal())
        can_count = fail("the screening cannot count instructions: ", count.refusal()->reason);
    }));
    dosed_.interrupts = kInterruptDoses[0];
    dosed_.faults = kFaultDoses[0];
    if (!can_count.ok()) return can_count;
    return counter_.count({&item, 1}, Conditions{dosed_}, 1,
                          [&](size_t, const CountRecord& count) { dosed_ = count.conditions; });
  }

  Status screen_listed(Texts items) {
    work_->trials.clear();
    for (const std::string_view item : items) work_->trials.push_back({.listed = item});
    if (!passes_checkpoint()) return Done{};
    TRY(keep_counting());
    return examine();
  }

  void add_code(uint64_t code) {
    work_->trials.push_back(
        {.searched = Text<16>::of('r', HexDigits{code, code >> 16 ? 9U : 4U}), .code = code});
  }

  Status search(unsigned first, unsigned end) {
    work_->trials.clear();
    for (unsigned number = first; number < end; ++number) {
      for (unsigned umask = 0; umask < kUnitMasks; ++umask) {
        if (is_probe(umask)) add_code(select_bits::encode(number, umask));
      }
    }
    if (!passes_checkpoint()) return Done{};
    TRY(keep_counting());
    work_->counting_probes.clear();
    for (const Trial& trial : work_->trials) work_->counting_probes.push_back(trial.code);
    for (unsigned number = first; number < end; ++number) {
      const auto is_of_number = [&](uint64_t code) { return select_bits::amd_event_of(code) == number; };
      if (std::ranges::any_of(work_->counting_probes, is_of_number)) TRY(try_all_masks(number));
    }
    return Done{};
  }

  // Those with the fewest bits come first, since later ones that read the same are dropped.
  Status try_all_masks(unsigned number) {
    work_->trials.clear();
    for (int bits = 0; bits <= 8; ++bits) {
      for (unsigned umask = 0; umask < kUnitMasks; ++umask) {
        const uint64_t code = select_bits::encode(number, umask);
        if (std::popcount(umask) == bits &&
            (!is_probe(umask) || std::ranges::count(work_->counting_probes, code) != 0))
          add_code(code);
      }
    }
    TRY(keep_counting());
    return examine();
  }

  Texts items() {
    work_->items.clear();
    for (const Trial& trial : work_->trials) work_->items.push_back(trial.item());
    return work_->items;
  }

  bool passes_checkpoint() {
    const Status allowed = observer_.checkpoint(run_, items());
    if (allowed.ok()) return true;
    report(allowed.reason());
    record_.skipped += std::ssize(work_->trials);
    return false;
  }

  // Keeps the trials that have figures which `test` accepts.
  template <class Test>
  Status keep_if(const Conditions& conditions, unsigned samples, Test test) {
    auto& trials = work_->trials;
    TRY(counter_.count(items(), conditions, samples, [&](size_t index, const CountRecord& count) {
      const Refusal* const refusal = count.refusal();
      trials[index].is_dropped = refusal || !test(trials[index], count);
      if (refusal && refusal->kind == RefusalKind::Unsupported) ++record_.unsupported;
      if (refusal && refusal->kind == RefusalKind::Failed && record_.failed++ == 0)
        first_failure_ = Reason::of(refusal->reason);
    }));
    const Trial* const end =
        std::remove_if(trials.begin(), trials.end(), [](const Trial& trial) { return trial.is_dropped; });
    while (trials.end() != end) trials.pop_back();
    return Done{};
  }

  // With doses, so that an event which counts only interrupts or faults is kept.
  Status keep_counting() {
    return keep_if(dosed_, 1, [&](const Trial&, const CountRecord& count) {
      record_.never_counted += count.figures()->raw[0] == 0 ? 1 : 0;
      return count.figures()->raw[0] != 0;
    });
  }

  Status keep_repeating() {
    return keep_if(undosed_, counter_.samples_to_repeat(), [&](Trial& trial, const CountRecord& count) {
      const std::optional<int64_t> reading = counter_.repeated_reading(*count.figures());
      if (!reading) {
        ++record_.varying;
        if (!trial.listed.empty()) varying_[varying_size_++] = without_codes(trial.listed);
        return false;
      }
      trial.found = {.event = count.event, .speculative = count.speculative, .reading = *reading};
      for (Trial::Points* points : {&trial.by_interrupts, &trial.by_progress, &trial.by_faults})
        points->push_back({0, *reading});
      return true;
    });
  }

  static std::string_view without_codes(std::string_view item) { return item.substr(0, item.find('{')); }

  Status give_dose(const Conditions& conditions) {
    return keep_if(conditions, kSamplesOfDose, [](Trial& trial, const CountRecord& count) {
      const Figures& figures = *count.figures();
      const auto add = [&](Trial::Points& points, Integers doses) {
        for (size_t sample = 0; sample < doses.size(); ++sample)
          points.push_back({doses[sample], figures.raw[sample]});
      };
      if (const DoseSeries* const dose = figures.dose(Cause::Interrupts);
          dose && count.conditions.interrupts) {
        add(trial.by_interrupts, dose->samples);
        add(trial.by_progress, dose->after_progress);
      }
      if (const DoseSeries* const dose = figures.dose(Cause::Faults); dose && count.conditions.faults)
        add(trial.by_faults, dose->samples);
      return true;
    });
  }

  Status examine() {
    TRY(keep_repeating());
    for (size_t dose = 0; dose < 2; ++dose) {
      Conditions with_interrupts = undosed_, with_faults = undosed_;
      with_interrupts.interrupts = kInterruptDoses[dose];
      with_faults.faults = kFaultDoses[dose];
      if (dosed_.interrupts) TRY(give_dose(with_interrupts));
      if (dosed_.faults) TRY(give_dose(with_faults));
    }
    for (Trial& trial : work_->trials) {
      // An interrupt that arrives before the program has moved may not count on silicon.
      std::optional<Line> of_interrupts = fit_line(trial.by_interrupts);
      if (const auto other = fit_line(trial.by_progress);
          other && other->exact && !(of_interrupts && of_interrupts->exact))
        of_interrupts = other;
      const auto note = [&](std::optional<Thousandths>& each, const std::optional<Line>& line) {
        if (line && line->exact) each = line->slope;
        if (line && !line->exact) trial.found.irregular = true;
      };
      note(trial.found.per_interrupt, of_interrupts);
      note(trial.found.per_fault, fit_line(trial.by_faults));
      TRY(admit(trial));
    }
    return Done{};
  }

  Status admit(const Trial& trial) {
    const uint64_t ignored_bits = trial.listed.empty() ? select_bits::encode(0, 0xFF) : 0;
    const auto is_same = [&](const RepeatableEvent& earlier) {
      return earlier.found.reading == trial.found.reading &&
             earlier.found.effects() == trial.found.effects() &&
             has_same_code(earlier.found.event, trial.found.event, ignored_bits);
    };
    if (std::ranges::any_of(events_.first(size_), is_same)) {
      ++record_.duplicates;
    } else if (size_ == events_.size()) {
      ++record_.left_out;
    } else {
      RepeatableEvent& event = events_[size_++] = {trial.listed, trial.found};
      event.found.event.label = *TRY(context_.arena.keep(event_label(trial.item())));
      if (trial.listed.empty()) event.item = event.found.event.label;
    }
    return Done{};
  }

  SparseObserver& observer_;
  const EngineContext& context_;
  const Run& run_;
  RawCounter counter_;
  Conditions undosed_, dosed_;
  Work* work_ = nullptr;
  std::span<RepeatableEvent> events_;
  std::span<std::string_view> varying_;
  size_t size_ = 0, varying_size_ = 0;
  ScreeningRecord record_;
  Reason first_failure_;
};

}  // namespace

Result<Screening> screen_events(SparseObserver& observer, CoreState& core, const Run& run, Texts items,
                                bool searches_codes) {
  return Screener{observer, core, run}.screen(items, searches_codes);
}

}  // namespace barecount
