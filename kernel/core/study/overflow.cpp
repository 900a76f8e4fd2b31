// Does an overflow interrupt always come, and how late? A replayer must stop before its target, so it arms
// the interrupt early by the largest skid.
#include "kernel/core/study/studies.h"

namespace barecount {
namespace {

struct Arrivals {
  int64_t due = 0, missed = 0;
  std::optional<int64_t> least_skid, most_skid;
};

Arrivals tally(const Observations& observations, std::string_view item) {
  Arrivals arrivals;
  observations.for_each(Study::Overflow, [&](const Benchmark& benchmark) {
    const Count* const count = measured_count(benchmark, item);
    const auto mark = benchmark.in_effect.number(Condition::Overflow);
    for (size_t sample = 0; count && mark && sample < count->raw.size(); ++sample) {
      const std::optional<int64_t> skid = count->doses[sample].skid;
      if (!skid && count->raw[sample] <= static_cast<int64_t>(*mark)) continue;
      ++arrivals.due;
      arrivals.missed += skid ? 0 : 1;
      if (!skid) continue;
      arrivals.least_skid = std::min(arrivals.least_skid.value_or(*skid), *skid);
      arrivals.most_skid = std::max(arrivals.most_skid.value_or(*skid), *skid);
    }
  });
  return arrivals;
}

}  // namespace

void conclude_overflow(const Inquiry& inquiry) {
  const Benchmark* const first = inquiry.observations.first(Study::Overflow);
  if (!first) return;
  for (const Count& count : first->counts) {
    if (count.samples.empty()) continue;
    const Arrivals arrivals = tally(inquiry.observations, count.item);
    auto text = Sentence::of(event_label(count.item), ": ");
    if (arrivals.due == 0) print(text, "the count never reached its mark.");
    if (arrivals.due != 0)
      print(text, arrivals.missed, " of ", arrivals.due, " overflow interrupts were missed.");
    if (arrivals.most_skid) print(text, " The largest skid was ", Grouped{*arrivals.most_skid}, '.');
    auto evidence = Sentence::of(arrivals.due, " samples passed their mark");
    if (arrivals.most_skid)
      print(evidence, ", with skids from ", Grouped{*arrivals.least_skid}, " to ",
            Grouped{*arrivals.most_skid});
    inquiry.finding(Study::Overflow, &count, text, evidence, [&](RecordWriter& record) {
      record.field("due", arrivals.due);
      record.field("missed", arrivals.missed);
      record.field("largest_skid", arrivals.most_skid);
    });
  }
}

}  // namespace barecount
