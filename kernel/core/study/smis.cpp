// How often does the firmware take the CPU away, and for how long? The core only reads the time-stamp
// counter.
#include "kernel/core/plan/parameters.h"
#include "kernel/core/study/fit.h"
#include "kernel/core/study/studies.h"

namespace barecount {
namespace {

constexpr uint64_t kDefaultSeconds = 5;
constexpr uint64_t kSpellsPerSecond = 4;   // Progress is reported between them.
constexpr uint64_t kGapMicroseconds = 10;  // As in Linux's hwlat detector.

struct Watch {
  int64_t smis = 0, gaps = 0;
  uint64_t longest_ticks = 0;
};

void watch_for(const Ring3& core, uint64_t ticks, uint64_t gap_ticks, Watch& watch) {
  const uint64_t start = core.ticks();
  for (uint64_t last = start; last - start < ticks;) {
    const uint64_t now = core.ticks();
    watch.gaps += now - last > gap_ticks ? 1 : 0;
    watch.longest_ticks = std::max(watch.longest_ticks, now - last);
    last = now;
  }
}

}  // namespace

void conclude_smis(const Inquiry& inquiry) {
  const Benchmark* const first = inquiry.observations.first(Study::Smis);
  if (!first) return;
  if (!inquiry.workshop.ticks_per_second) {
    return inquiry.finding(Study::Smis, nullptr,
                           "SMIs were not watched: this machine has no clock by which to time them.");
  }
  const uint64_t rate = *inquiry.workshop.ticks_per_second;
  const uint64_t seconds =
      find_parameter(first->run.settings.parameters, kSecondsParameter).value_or(kDefaultSeconds);
  Pmu* const pmu =
      inquiry.counters.pmu && !inquiry.counters.pmu->smi_source().empty() ? inquiry.counters.pmu : nullptr;

  Watch watch;
  ProgressPoint progress{.benchmark = "watching for SMIs",
                         .core = inquiry.core.number,
                         .passes = 1,
                         .samples = static_cast<size_t>(seconds * kSpellsPerSecond)};
  for (; progress.sample < progress.samples; ++progress.sample) {
    inquiry.workshop.report.progress(progress);
    const uint32_t before = pmu ? pmu->smi_count() : 0;
    watch_for(inquiry.core.ring3, rate / kSpellsPerSecond, rate * kGapMicroseconds / 1'000'000, watch);
    watch.smis += pmu ? pmu->smi_count() - before : 0;
  }

  const int64_t events = pmu ? watch.smis : watch.gaps;
  const Thousandths per_second = ratio(events, static_cast<int64_t>(seconds));
  const Thousandths longest =
      ratio(static_cast<int64_t>(watch.longest_ticks) * 1000, static_cast<int64_t>(rate / 1000));
  const std::string_view means = pmu ? pmu->smi_source() : "TSC gaps";
  auto text = pmu ? Sentence::of("SMIs come ", per_second, " times a second, by ", means, '.')
                  : Sentence::of("This machine cannot count SMIs. TSC gaps, which may be SMIs, come ",
                                 per_second, " times a second.");
  print(text, " The longest gap was ", longest, " microseconds.");
  auto evidence = Sentence::of("in ", seconds, " s: ");
  if (pmu) print(evidence, Grouped{watch.smis}, " SMIs, and ");
  print(evidence, Grouped{watch.gaps}, " gaps above ", kGapMicroseconds, " microseconds",
        inquiry.core.cpu.hypervisor.empty() ? "" : ", the host's included");
  inquiry.finding(Study::Smis, nullptr, text, evidence, [&](RecordWriter& record) {
    record.field("means", means);
    record.field("seconds", seconds);
    if (pmu) record.field("smis", watch.smis);
    record.field("gaps", watch.gaps);
    record.field("per_second", per_second);
    record.field("longest_gap_microseconds", longest);
  });
}

}  // namespace barecount
