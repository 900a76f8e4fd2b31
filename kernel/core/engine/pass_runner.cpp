#include "kernel/core/engine/pass_runner.h"

#include "kernel/core/events/names.h"

namespace barecount {
namespace {

// Under a second on any CPU above 1 GHz. A line on a slow serial port takes longer than a short sample.
constexpr uint64_t kTicksBetweenProgress = 1'000'000'000;

}  // namespace

PassRunner::PassRunner(Sampler& sampler, Calibrator& calibrator, Reporter& report, CountTable& table,
                       const ProgressPoint& progress)
    : sampler_(sampler), calibrator_(calibrator), report_(report), table_(table), progress_(progress) {
  for (size_t event = 0; event < table.events(); ++event) {
    const Count& count = table.region(0)[event];
    if (!count.placement || count.placement->pass != progress.pass) continue;
    Member member{event, assign(count.placement->counter, count.event->plus), std::nullopt};
    if (count.event->minus) member.minus = assign(count.placement->minus_counter, *count.event->minus);
    print(progress_.events, members_.empty() ? "" : ",", event_label(count.item));
    members_.push_back(member);
  }
}

// Two spellings of one event may share a counter.
size_t PassRunner::assign(unsigned counter, const CounterEvent& event) {
  for (size_t index = 0; index < assignments_.size(); ++index) {
    if (assignments_[index].counter == counter) return index;
  }
  assignments_.push_back({counter, event});
  return assignments_.size() - 1;
}

std::optional<Failure> PassRunner::run(const Trial& trial, const Program* exits, PassGuard& guard) {
  const std::optional<Failure> skipped = guard.before_pass(progress_);
  const Status taken = skipped ? *skipped : take_samples(trial, exits);
  if (program_failure_) return program_failure_;
  for (const Member& member : members_) {
    if (!taken.ok()) table_.refuse(member.event, Verdict::Failed, taken.reason());
    for (size_t region = 0; taken.ok() && region < table_.regions(); ++region) {
      Count& count = table_.region(region)[member.event];
      count.doses = doses_.subspan(region * table_.samples(), table_.samples());
      correct(member, count, trial.program.width, region == 0 ? exits : nullptr);
    }
  }
  return std::nullopt;
}

Status PassRunner::take_samples(Trial trial, const Program* exits) {
  Pmu& pmu = sampler_.pmu();
  const auto overflow_at = trial.conditions.number(Condition::Overflow);
  TRY(pmu.program(pass()));
  if (overflow_at) TRY(pmu.interrupt_at(assignments_[0].counter, *overflow_at));
  for (progress_.sample = 0; progress_.sample < table_.samples(); ++progress_.sample) {
    const Sample& sample = *TRY(sampler_.take(trial, pass(), this));
    program_failure_ = sample.program_failure;
    if (program_failure_) return Done{};
    trial.transcript = nullptr;
    TRY(keep(sample));
    if (exits) TRY(add_exits(*exits));
  }
  if (overflow_at) TRY(pmu.program(pass()));
  for (const Dose& dose : doses_) TRY(calibrator_.prepare(sampler_, pass(), trial.program.width, dose));
  return pmu.verify_selects();
}

Status PassRunner::keep(const Sample& sample) {
  TRY(table_.match(sample));
  if (doses_.empty()) doses_ = TRY(table_.take_doses());
  for (size_t index = 0; index < table_.regions(); ++index) {
    const Region& region = sample.regions[index];
    doses_[index * table_.samples() + progress_.sample] = region.dose;
    for (const Member& member : members_) {
      table_.region(index)[member.event].raw[progress_.sample] = member.reading(region.readings);
    }
  }
  return Done{};
}

// Nothing can make a user's program leave the guest, so the exits come from a loop of ours that follows it.
Status PassRunner::add_exits(const Program& exits) {
  const Readings readings = TRY(sampler_.take_known({exits}, pass()));
  for (const Member& member : members_)
    table_.region(0)[member.event].raw[progress_.sample] += member.reading(readings);
  Dose& dose = doses_[progress_.sample];
  ++dose.crossings[Crossing::Entry];
  dose.vmexits = static_cast<int64_t>(exits.notes.parameter()->value);
  return Done{};
}

void PassRunner::correct(const Member& member, Count& count, Width width, const Program* exits) {
  const Calibration& plus = calibrator_.find(assignments_[member.plus], width);
  const Calibration& minus = calibrator_.find(assignments_[member.minus.value_or(member.plus)], width);
  if (!plus.counts || !minus.counts) {
    return count.refuse(Verdict::Unsupported,
                        "it reads 0 on a known loop, so this machine does not count it");
  }
  const std::optional<int64_t> exit_loop = exits ? stated_count(*exits, *count.event) : 0;
  const auto cost_of = [&](const Dose& dose) {
    return plus.cost_of(dose) - (member.minus ? minus.cost_of(dose) : Cost{}) +
           Cost{exit_loop.value_or(0), exit_loop.value_or(0), exit_loop.has_value()};
  };
  Cost range = cost_of(count.doses.front());
  for (const Dose& dose : count.doses) {
    const Cost cost = cost_of(dose);
    range = {std::min(range.least, cost.least), std::max(range.most, cost.most), range.exact && cost.exact};
  }
  // A code that leaves out some of the stated work, as Intel's taken branches leave out system calls, is made
  // up to its portable name's meaning. Asked for as a code, it reads what it reads.
  if (range.exact && range.least < 0 && !find_portable(count.item.substr(0, count.item.find(':')))) {
    std::copy(count.raw.begin(), count.raw.end(), count.samples.begin());
    count.expected.reset();
    count.correction = 0;
    count.verdict = judge(count.samples, count.expected);
    return;
  }
  for (size_t index = 0; index < count.doses.size(); ++index) {
    count.samples[index] = count.raw[index] - (range.exact ? cost_of(count.doses[index]).least : 0);
  }
  if (!range.exact) count.cost_range = range;
  if (!range.exact || range.least == range.most) count.correction = range.exact ? range.least : 0;
  count.verdict = judge(count.samples, count.expected);
}

void PassRunner::before_attempt() {
  const uint64_t now = sampler_.core().ticks();
  if (last_progress_ && now - *last_progress_ < kTicksBetweenProgress) return;
  report_.progress(progress_);
  last_progress_ = sampler_.core().ticks();
}

Status PassRunner::disturbed(const Sample& sample) {
  TRY(table_.match(sample));
  for (size_t region = 0; region < table_.regions(); ++region) {
    for (const Member& member : members_) {
      Count& count = table_.region(region)[member.event];
      if (count.disturbed_total < count.disturbed_storage.size()) {
        count.disturbed_storage[count.disturbed_total] = {member.reading(sample.regions[region].readings),
                                                          sample.smis, sample.nmis};
      }
      ++count.disturbed_total;
    }
  }
  return Done{};
}

}  // namespace barecount
