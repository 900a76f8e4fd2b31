// Which instructions miscount? Each benchmark holds copies of one kind, and its parameter is their number.
#include "kernel/core/study/fit.h"
#include "kernel/core/study/studies.h"

namespace barecount {
namespace {

void report_miscount(const Inquiry& inquiry, const Benchmark& benchmark, const Count& count) {
  const auto parameter = benchmark.program->notes.parameter();
  const int64_t copies = parameter && parameter->value != 0 ? static_cast<int64_t>(parameter->value) : 1;
  const int64_t measured = median(count.samples), surplus = measured - *count.expected;
  const bool exact = count.verdict == Verdict::Offset && surplus % copies == 0;
  const Thousandths each = ratio(surplus, copies);
  const std::string_view caveat = count.event->plus.caveat;
  inquiry.finding(
      Study::Instructions, &count,
      Sentence::of(benchmark.run.label, ": each copy miscounts ", event_label(count.item), " by ",
                   exact ? "" : "about ", surplus > 0 ? "+" : "", each, '.',
                   caveat.empty() ? "" : " Here this event ", caveat, caveat.empty() ? "" : "."),
      Sentence::of(Grouped{measured}, " against ", Grouped{*count.expected}, " expected, with ",
                   Grouped{copies}, " copies; ", count.samples.size(),
                   count.verdict == Verdict::Offset ? " samples, all equal" : " samples, which vary"),
      [&](RecordWriter& record) {
        record.field("benchmark", benchmark.run.label);
        record.field("per", each);
        record.field("exact", exact);
      });
}

void summarise(const Inquiry& inquiry, const Count& event) {
  size_t checked = 0, wrong = 0, samples = 0;
  inquiry.observations.for_each(Study::Instructions, [&](const Benchmark& benchmark) {
    const Count* const count = measured_count(benchmark, event.item);
    if (!count || !count->expected) return;
    ++checked;
    samples += count->samples.size();
    if (count->verdict == Verdict::Exact) return;
    ++wrong;
    report_miscount(inquiry, benchmark, *count);
  });
  inquiry.finding(Study::Instructions, &event,
                  Sentence::of(event_label(event.item), " is exact for ",
                               wrong == 0 ? "every class that ran." : "every other class that ran."),
                  Sentence::of(checked - wrong, " of ", checked, " counts equal their arithmetic, in ",
                               samples, " samples"));
}

}  // namespace

void conclude_instructions(const Inquiry& inquiry) {
  FixedVector<std::string_view, kMaxEvents> studied;
  inquiry.observations.for_each(Study::Instructions, [&](const Benchmark& benchmark) {
    for (const Count& count : benchmark.counts) {
      const bool is_new = std::find(studied.begin(), studied.end(), count.item) == studied.end();
      if (is_new && !count.samples.empty() && count.expected && studied.push_back(count.item))
        summarise(inquiry, count);
    }
  });
}

}  // namespace barecount
