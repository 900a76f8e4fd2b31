#include "kernel/core/engine/sampler.h"

namespace barecount {

Status take_undisturbed(const EngineContext& context, Workload workload, SampleObserver* observer) {
  SampleSource& source = context.source;
  Sample& sample = context.sample;
  for (unsigned attempts = 0; attempts < kMaxAttemptsInARow; ++attempts) {
    if (observer) observer->before_attempt();
    sample.clear();
    // These reads enclose the start and the stop, since an SMI can restart counters that it finds stopped.
    const uint32_t smis_before = source.smi_count(), nmis_before = source.nmi_count();
    TRY(source.take(workload, sample));
    sample.smis = source.smi_count() - smis_before;
    sample.nmis = source.nmi_count() - nmis_before;
    if (!sample.has_figures() || !sample.is_disturbed()) return Done{};
    if (observer) TRY(observer->disturbed());
    workload.transcript = nullptr;
  }
  return fail(
      sample.smis != 0   ? "SMIs"
      : sample.nmis != 0 ? "NMIs"
                         : "stray interrupts",
      " disturbed ", kMaxAttemptsInARow,
      " samples in a row: make the program shorter, or turn off their source in the firmware's setup, "
      "such as legacy USB support");
}

Result<Readings> take_known(const EngineContext& context, const Workload& workload) {
  TRY(take_undisturbed(context, workload));
  const Sample& sample = context.sample;
  if (sample.has_figures()) return sample.regions[0].readings;
  return fail("a calibration program failed: ",
              (sample.refusal ? sample.refusal : sample.program_failure)->reason);
}

}  // namespace barecount
