// How often does the firmware take the CPU away, and for how long?
#include "kernel/core/results/summary.h"
#include "kernel/core/study/context.h"

namespace barecount {

void conclude_smis(const StudyContext& context) {
  context.for_each<SmiWatchRecord>([&](const SmiWatchRecord& watch) {
    FindingRecord finding{.study = Study::Smis};
    if (watch.seconds <= 0 || !watch.gaps || !watch.gap_microseconds || !watch.longest_gap_microseconds)
      return context.conclude(finding, Sentence::of("SMIs were not watched: ", watch.reason, '.'));

    finding.means = watch.smis ? context.pmu.smi_source : "TSC gaps";
    finding.seconds = watch.seconds;
    finding.smis = watch.smis;
    finding.gaps = watch.gaps;
    finding.per_second = ratio(watch.smis.value_or(*watch.gaps), *watch.seconds);
    finding.longest_gap_microseconds = watch.longest_gap_microseconds;
    auto text =
        watch.smis
            ? Sentence::of("SMIs come ", *finding.per_second, " times a second, by ", finding.means, '.')
            : Sentence::of("This machine cannot count SMIs. TSC gaps, which may be SMIs, come ",
                           *finding.per_second, " times a second.");
    print(text, " The longest gap was ", *watch.longest_gap_microseconds, " microseconds.");
    auto evidence = Sentence::of("in ", *watch.seconds, " s: ");
    if (watch.smis) print(evidence, Grouped{*watch.smis}, " SMIs, and ");
    print(evidence, Grouped{*watch.gaps}, " gaps above ", *watch.gap_microseconds, " microseconds",
          context.machine.hypervisor.empty() ? "" : ", the host's included");
    context.conclude(finding, text, evidence);
  });
}

}  // namespace barecount
