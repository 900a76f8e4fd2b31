#include "kernel/core/engine/calibration.h"

namespace barecount {
namespace {

constexpr size_t kRepeats = 5;

}  // namespace

Cost Calibration::cost_of(const Dose& dose) const {
  Cost total;
  for (const Crossing crossing : kCrossings) {
    if (dose.crossings[crossing] != 0) total = total + *costs[crossing] * dose.crossings[crossing];
  }
  return total;
}

Status Calibrator::prepare(Sampler& sampler, Pass pass, Width width, const Dose& dose) {
  if (remembered_.size() > 3 * kMaxCountersInPass) remembered_.clear();
  for (const Crossing crossing : kCrossings) {
    const auto lacks = [&](const Assignment& assignment) { return !find(assignment, width).costs[crossing]; };
    const bool needed = crossing == Crossing::Entry || dose.crossings[crossing] != 0;
    if (!needed || std::none_of(pass.begin(), pass.end(), lacks)) continue;
    if (crossing == Crossing::Entry) TRY(check_events_count(sampler, pass, width));
    TRY(measure(sampler, pass, width, crossing));
  }
  return Done{};
}

Calibration& Calibrator::find(const Assignment& assignment, Width width) {
  for (Calibration& calibration : remembered_) {
    if (calibration.assignment == assignment && calibration.width == width) return calibration;
  }
  remembered_.push_back({assignment, width, true, {}});
  return remembered_.back();
}

// A hypervisor can filter out an event, which then reads 0 on a counter that has passed its proof.
Status Calibrator::check_events_count(Sampler& sampler, Pass pass, Width width) {
  const Program& loop = known_.of(width).proof;
  const Readings sample = TRY(sampler.take_known({loop}, pass));
  for (size_t index = 0; index < pass.size(); ++index) {
    const CounterEvent& event = pass[index].event;
    const bool must_count =
        stated_count(loop, event) > 0 || event.meaning == Portable::Cycles || event.meaning == Portable::Uops;
    find(pass[index], width).counts = !must_count || sample[index] != 0;
  }
  return Done{};
}

Status Calibrator::measure(Sampler& sampler, Pass pass, Width width, Crossing crossing) {
  const Program& program = known_.of(width).crossings[crossing];
  std::array<std::array<int64_t, kRepeats>, kMaxCountersInPass> readings{};
  for (size_t repeat = 0; repeat < kRepeats; ++repeat) {
    const Readings sample = TRY(sampler.take_known({program}, pass));
    for (size_t index = 0; index < pass.size(); ++index) readings[index][repeat] = sample[index];
  }
  for (size_t index = 0; index < pass.size(); ++index) {
    Calibration& calibration = find(pass[index], width);
    if (calibration.costs[crossing]) continue;
    const auto stated = stated_count(program, pass[index].event);
    // The entry lies outside a marked region.
    const bool is_call = crossing == Crossing::Int80 || crossing == Crossing::Syscall;
    calibration.costs[crossing] =
        cost_per_crossing(readings[index], stated, is_call ? *calibration.costs[Crossing::Entry] : Cost{},
                          crossing == Crossing::Entry ? 1 : kCalibrationCalls);
    if (calibration.counts) observer_.calibrated(calibration, crossing);
  }
  return Done{};
}

}  // namespace barecount
