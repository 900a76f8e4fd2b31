// How often does the firmware take the CPU away, and for how long?
#include "kernel/core/results/summary.h"
#include "kernel/core/study/context.h"

namespace barecount {

void conclude_smis(const StudyContext& context) {
  context.for_each<SmiWatchRecord>([&](const SmiWatchRecord& watch) {
    if (watch.seconds <= 0 || !watch.gaps || !watch.gap_microseconds || !watch.longest_gap_microseconds)
      return context.conclude(Study::Smis, {}, NoteFinding{},
                              Sentence::of("SMIs were not watched: ", watch.reason, '.'));

    const SmiFinding finding{watch.smis ? context.pmu.smi_source : "TSC gaps",
                             watch.seconds,
                             watch.smis,
                             watch.gaps,
                             ratio(watch.smis.value_or(*watch.gaps), *watch.seconds),
                             watch.longest_gap_microseconds};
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
    context.conclude(Study::Smis, {}, finding, text, evidence);
  });
}

}  // namespace barecount
