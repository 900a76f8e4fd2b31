#include "host/linux/runner/regions.h"

#include <linux/prctl.h>

#include "kernel/core/engine/region_tracker.h"

namespace barecount::under_linux {
namespace {

class TotalsMeter final : public RegionMeter {
 public:
  TotalsMeter(const Sample& sample, const ReadTotals& read) : sample_(sample), read_(read) {}

  RegionTotals& of(const Region& region) {
    return regions[static_cast<size_t>(&region - &sample_.regions[0])];
  }

  Status start(Region& region) override {
    at_start_ = TRY(read_());
    regions.resize(sample_.regions.size());
    if (region.openings == 1) of(region) = {Totals(at_start_.size())};
    return Done{};
  }

  Status stop(Region& region) override {
    const Totals now = TRY(read_());
    for (size_t index = 0; index < now.size(); ++index)
      of(region).totals[index] += now[index] - at_start_[index];
    return Done{};
  }

  std::vector<RegionTotals> regions;

 private:
  const Sample& sample_;
  const ReadTotals& read_;
  Totals at_start_;
};

Status follow_marker(const TracedProgram& program, const SystemCall& call, RegionTracker& tracker) {
  if (static_cast<uint32_t>(call.arguments[0]) != PR_TASK_PERF_EVENTS_ENABLE) return tracker.end_marker();
  const MarkerKind kind = marker_kind(call, program.launch().workload.program.width);
  if (kind == MarkerKind::Fast) {
    return fail(
        "a fast region reads a counter with RDPMC, and under Linux it cannot know which counter is its own: ",
        "use BARECOUNT_BEGIN and BARECOUNT_END");
  }
  if (kind == MarkerKind::Unnamed) return tracker.start_marker(std::nullopt);
  TRY(tracker.start_marker(program.tracee().read_string(call.arguments[2], kMaxRegionNameBytes + 1)));
  if (Region* const region = tracker.open_region()) ++region->dose.transitions[Transition::Marker];
  return Done{};
}

}  // namespace

Result<std::vector<RegionTotals>> run_through(TracedProgram& program, Sample& sample, const ReadTotals& read,
                                              const std::function<void(const Stop&)>& observer) {
  TotalsMeter meter{sample, read};
  RegionTracker tracker{meter, sample};
  TRY(tracker.open_whole());
  while (!sample.program_failure) {
    const int64_t stops = program.tracee().stops();
    const Stop stop = program.run_to_stop();
    if (const Region* const region = tracker.open_region())
      meter.of(*region).stops += program.tracee().stops() - stops;
    if (stop.kind == Stop::Kind::Exit) break;
    if (observer) observer(stop);
    if (stop.kind == Stop::Kind::Marker) TRY(follow_marker(program, stop.call, tracker));
  }
  TRY(tracker.finish());
  return meter.regions;
}

}  // namespace barecount::under_linux
