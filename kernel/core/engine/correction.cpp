#include "kernel/core/engine/correction.h"

namespace barecount {
namespace {

// Where the loop's own count is not known, any part of what it read may be the exits'.
Cost exit_loop_cost(const TermReadings& term, size_t sample) {
  const Cost entry = *term.calibration->costs[Transition::Entry];
  if (term.exit_loop_work) return Cost{*term.exit_loop_work, *term.exit_loop_work} + entry;
  return {0, term.exit_loop[sample], term.exit_loop[sample] == 0};
}

Cost term_cost(const TermReadings& term, const EventReadings& event, size_t sample,
               const TransitionSet& subtracted, CountCell& cell) {
  if (!term.calibration) return {};
  Cost total = term.exit_loop.empty() ? Cost{} : exit_loop_cost(term, sample);
  for (const Transition transition : kEvery<Transition>) {
    const int64_t times = event.doses[sample].transitions[transition];
    if (times == 0 || !subtracted[transition]) continue;
    const Cost each = *term.calibration->costs[transition];
    // Intel's taken-branch event skips system calls. For `taken-branches` we add them back; for `r20c4` we do
    // not.
    const bool stays_as_read = each.exact && each.most < 0 && !term.is_portable_name;
    cell.lacks_stated_work |= stays_as_read;
    if (!stays_as_read) total = total + each * times;
  }
  if (total.exact || event.is_region_difference) return total;
  const int64_t reading = term.readings[sample];
  return {std::min(total.least, reading), std::min(total.most, reading), false};
}

}  // namespace

Status correct(const EventReadings& readings, const TransitionSet& subtracted, Arena& arena,
               CountCell& cell) {
  const std::span<int64_t> raw = TRY(arena.take<int64_t>(readings.doses.size()));
  const std::span<int64_t> net = TRY(arena.take<int64_t>(readings.doses.size()));
  Cost range{INT64_MAX, INT64_MIN};
  bool is_below_cost = false;
  for (size_t sample = 0; sample < raw.size(); ++sample) {
    const auto cost_of = [&](const TermReadings& term) {
      const Cost cost = term_cost(term, readings, sample, subtracted, cell);
      is_below_cost |= term.readings[sample] < cost.least;
      return cost;
    };
    const Cost cost =
        cost_of(readings.plus) + (readings.minus ? cost_of(*readings.minus) * readings.sign : Cost{});
    raw[sample] = readings.plus.readings[sample] +
                  (readings.minus ? readings.minus->readings[sample] * readings.sign : 0);
    net[sample] = raw[sample] - cost.least;
    range = {std::min(range.least, cost.least), std::max(range.most, cost.most), range.exact && cost.exact};
  }
  if (is_below_cost && !readings.is_region_difference) {
    cell.outcome = Refusal{RefusalKind::Failed,
                           "it read less than the calibrated cost of its entry, calls and markers, so that "
                           "cost does not hold here"};
    return Done{};
  }
  Figures figures{.samples = range.exact ? net : raw, .raw = raw};
  if (!range.exact) figures.cost_range = {range.least, range.most};
  if (!range.exact || range.least == range.most) figures.correction = range.exact ? range.least : 0;
  cell.outcome = figures;
  return Done{};
}

}  // namespace barecount
