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
  if (context.is_guest()) put(text, " The host may emulate it in a guest.");
  context.conclude(
      Study::Instructions, count.event, MiscountFinding{count.benchmark.label, each, exact, count.conditions},
      text,
      Sentence::of(Grouped{measured}, " against ", Grouped{*count.expected}, " expected, with ",
                   Grouped{copies}, " copies; ", figures.samples.size(),
                   figures.verdict == Verdict::Offset ? " samples, all equal" : " samples, which vary"));
}

void conclude_classes(const StudyContext& context, Counts counts) {
  int64_t checked = 0, wrong = 0;
  size_t samples = 0;
  for (const CountRecord* count : counts) {
    // What a dose or a cost that could not be subtracted adds is no miscount of a copy.
    const Figures& figures = *count->figures();
    if (figures.verdict != Verdict::Exact && !figures.holds_only_the_program(context.is_guest())) continue;
    ++checked;
    samples += figures.samples.size();
    if (figures.verdict == Verdict::Exact) continue;
    ++wrong;
    report_miscount(context, *count);
  }
  const std::string_view event = counts[0]->event.label;
  const int64_t unchecked = std::ssize(counts) - checked;
  const auto text = checked == wrong
                        ? Sentence::of(event, " was not found exact for any class.")
                        : Sentence::of(event, " is exact for every ", wrong == 0 ? "" : "other ",
                                       unchecked == 0 ? "class that ran." : "class that could be checked.");
  auto evidence = Sentence::of(checked - wrong, " of ", checked, " counts equal their arithmetic, in ",
                               samples, " samples");
  if (unchecked != 0)
    print(evidence, "; ", unchecked, " more hold a dose, or a cost of ours",
          context.is_guest() ? " or of the host's" : "");
  context.conclude(Study::Instructions, counts[0]->event, ClassesFinding{checked, unchecked}, text, evidence);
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
