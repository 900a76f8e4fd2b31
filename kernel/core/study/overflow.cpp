// Does an overflow interrupt always come, and how late? A replayer must stop before its target, so it arms
// the interrupt early by the largest skid.
#include "kernel/core/study/context.h"

namespace barecount {
namespace {

void conclude_arrivals(const StudyContext& context, Counts counts) {
  int64_t due = 0, missed = 0;
  std::optional<int64_t> least_skid, most_skid;
  for (const CountRecord* count : counts) {
    const OverflowFinding found = overflows_in(*count);
    due += found.due;
    missed += found.missed;
    most_skid = std::max(most_skid, found.largest_skid);
    for (const int64_t skid : count->figures()->skids.value_or(Integers{}))
      least_skid = std::min(least_skid.value_or(skid), skid);
  }
  auto text = Sentence::of(counts[0]->event.label, ": ");
  due == 0 ? print(text, "the count never reached its mark.")
           : print(text, missed, " of ", due, " overflow interrupts were missed.");
  auto evidence = Sentence::of(due, " samples passed their mark");
  if (most_skid) {
    print(text, " The largest skid was ", Grouped{*most_skid}, '.');
    print(evidence, ", with skids from ", Grouped{*least_skid}, " to ", Grouped{*most_skid});
  }
  if (due > 0 && context.is_guest())
    put(text, " In a guest the host delivers them, so that is not the CPU's own.");
  context.conclude(Study::Overflow, counts[0]->event, OverflowFinding{due, missed, most_skid}, text,
                   evidence);
}

}  // namespace

OverflowFinding overflows_in(const CountRecord& count) {
  const auto mark = static_cast<int64_t>(*count.conditions.overflow);
  const Integers skids = count.figures()->skids.value_or(Integers{});
  // A count that ends at its mark may raise the interrupt too.
  const int64_t due =
      std::max<int64_t>(std::ranges::count_if(count.figures()->raw, [&](int64_t raw) { return raw > mark; }),
                        std::ssize(skids));
  return {due, due - std::ssize(skids),
          skids.empty() ? std::nullopt : std::optional{std::ranges::max(skids)}};
}

Status conclude_overflow(const StudyContext& context) {
  const Counts counts = TRY(context.select([](const CountRecord& count) {
    return count.study == Study::Overflow && count.conditions.overflow && has_samples(count);
  }));
  for_each_event(counts, [&](Counts of_event) { conclude_arrivals(context, of_event); });
  return Done{};
}

}  // namespace barecount
