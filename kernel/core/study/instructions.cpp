// Which instructions miscount? Each benchmark holds copies of one kind, and its parameter is their number.
#include "kernel/core/results/summary.h"
#include "kernel/core/study/context.h"

namespace barecount {
namespace {

void report_miscount(const StudyContext& context, const CountRecord& count) {
  const Figures& figures = *count.figures();
  const auto parameter = static_cast<int64_t>(parameter_of(count).value_or(1));
  const int64_t copies = std::max<int64_t>(figures.copies.value_or(parameter), 1);
  const int64_t measured = median(figures.samples), surplus = measured - *count.expected;
  const bool exact = figures.verdict == Verdict::Offset && surplus % copies == 0;
  const Thousandths each = ratio(surplus, copies);
  auto text = Sentence::of(count.benchmark.label, ": each copy miscounts ", count.event.label, " by ",
                           exact ? "" : "about ", surplus > 0 ? "+" : "", each, '.');
  if (!count.caveat.empty()) print(text, " Here this event ", count.caveat, '.');
  context.conclude(
      {.event = count.event,
       .study = Study::Instructions,
       .benchmark = count.benchmark.label,
       .per = each,
       .exact = exact,
       .conditions = count.conditions},
      text,
      Sentence::of(Grouped{measured}, " against ", Grouped{*count.expected}, " expected, with ",
                   Grouped{copies}, " copies; ", figures.samples.size(),
                   figures.verdict == Verdict::Offset ? " samples, all equal" : " samples, which vary"));
}

// What an interrupt, a fault, an exit or a cost that could not be subtracted adds is no miscount of a copy.
bool holds_only_the_program(const StudyContext& context, const CountRecord& count) {
  const auto has_struck = [](const DoseSeries& dose) {
    return std::ranges::any_of(dose.samples, [](int64_t amount) { return amount != 0; });
  };
  const Figures& figures = *count.figures();
  return figures.verdict == Verdict::Exact ||
         (!figures.cost_range && std::ranges::none_of(figures.doses, has_struck) &&
          !(context.is_guest() && figures.may_hide_host_exits()));
}

void conclude_classes(const StudyContext& context, Counts counts) {
  size_t checked = 0, wrong = 0, samples = 0;
  for (const CountRecord* count : counts) {
    if (!holds_only_the_program(context, *count)) continue;
    ++checked;
    samples += count->figures()->samples.size();
    if (count->figures()->verdict == Verdict::Exact) continue;
    ++wrong;
    report_miscount(context, *count);
  }
  const std::string_view event = counts[0]->event.label;
  const bool is_whole = checked == counts.size();
  const auto text = checked == wrong
                        ? Sentence::of(event, " was not found exact for any class.")
                        : Sentence::of(event, " is exact for every ", wrong == 0 ? "" : "other ",
                                       is_whole ? "class that ran." : "class that could be checked.");
  auto evidence = Sentence::of(checked - wrong, " of ", checked, " counts equal their arithmetic, in ",
                               samples, " samples");
  if (!is_whole)
    print(evidence, "; ", counts.size() - checked, " more hold a dose, or a cost of ours",
          context.is_guest() ? " or of the host's" : "");
  context.conclude({.event = counts[0]->event,
                    .study = Study::Instructions,
                    .checked = checked,
                    .unchecked = counts.size() - checked},
                   text, evidence);
}

}  // namespace

Status conclude_instructions(const StudyContext& context) {
  const Counts counts = TRY(context.select([](const CountRecord& count) {
    return count.study == Study::Instructions && count.expected && has_samples(count);
  }));
  for_each_event(counts, [&](Counts of_event) { conclude_classes(context, of_event); });
  return Done{};
}

}  // namespace barecount
