#include "kernel/machine/sampling/sampler.h"

#include "kernel/machine/sampling/execution.h"
#include "kernel/machine/sampling/window.h"

namespace barecount {
namespace {

class PmuMeter final : public Meter {
 public:
  // A program that reads a counter itself gets the one at `offered` in the pass.
  PmuMeter(Ring3& core, Pmu& pmu, Pass pass, size_t offered, std::optional<uint64_t> overflow_at)
      : core_(core), pmu_(pmu), pass_(pass), offered_(offered), overflow_at_(overflow_at) {}

  Status start() override {
    if (overflow_at_) core_.unmask_overflow();
    started_at_ = core_.ticks();
    return pmu_.start_from_zero();
  }

  Status stop_and_add(Readings& readings) override {
    TRY(pmu_.stop());
    const uint64_t ticks = core_.ticks() - started_at_;
    for (size_t index = 0; index < pass_.size(); ++index) {
      readings[index] += static_cast<int64_t>(TRY(pmu_.read(pass_[index].counter)));
      TRY(check_no_wrap(pass_[index].counter, ticks));
    }
    return Done{};
  }

  uint32_t open_to_program() override {
    constexpr uint32_t kFixedCounterType = 0x4000'0000;
    core_.allow_rdpmc();
    const unsigned counter = pass_[offered_].counter;
    return counter < kFirstFixedCounter ? counter : kFixedCounterType | (counter - kFirstFixedCounter);
  }

  bool take(const Trap& trap, const AddressSpace&, Window& window) override {
    if (trap.kind != Trap::Kind::Overflow) return false;
    const Result<uint64_t> count = pmu_.read(pass_.front().counter);
    window.change_open_doses([&](Dose& dose) {
      ++dose.interrupts;
      dose.interrupts_after_progress += trap.made_progress ? 1 : 0;
      if (count.ok() && overflow_at_ && !dose.skid)
        dose.skid = static_cast<int64_t>(count.value() - *overflow_at_);
    });
    return true;
  }

  bool single_steps() const override { return false; }

 private:
  // Where the PMU has no overflow flag, time is the only evidence. Cores with 40-bit counters and no flag
  // retire three instructions a tick at most; later ones are wider, and outrun their time-stamp counter.
  Status check_no_wrap(unsigned counter, uint64_t ticks) {
    const unsigned width = std::min(pmu_.width(counter), 63U);
    const uint64_t capacity = uint64_t{1} << width;
    if (ticks < capacity / 256) return Done{};
    const std::optional<bool> flag = overflow_at_ ? std::nullopt : pmu_.overflowed(counter);
    const uint64_t most_per_tick = width <= 40 ? 4 : 16;
    if (!flag.value_or(ticks >= capacity / most_per_tick)) return Done{};
    return fail("the ", width, "-bit counter ", pmu_.counter_name(counter),
                flag ? " wrapped" : " may have wrapped", ": make the program shorter");
  }

  Ring3& core_;
  Pmu& pmu_;
  Pass pass_;
  size_t offered_;
  std::optional<uint64_t> overflow_at_;
  uint64_t started_at_ = 0;
};

}  // namespace

Result<const Sample*> Sampler::take(Trial trial, Pass pass, SampleObserver* observer) {
  for (unsigned attempts = 0; attempts < kMaxAttemptsInARow; ++attempts) {
    if (observer) observer->before_attempt();
    // These reads enclose the start and the stop, since an SMI can restart counters that it finds stopped.
    const uint32_t smis_before = pmu_.smi_count(), nmis_before = core_.nmis();
    TRY(attempt(trial, pass));
    sample_.smis = pmu_.smi_count() - smis_before;
    sample_.nmis = core_.nmis() - nmis_before;
    if (sample_.program_failure || !sample_.disturbed()) return &sample_;
    if (observer) TRY(observer->disturbed(sample_));
    trial.transcript = nullptr;
  }
  return fail(
      sample_.smis != 0 ? "SMIs" : "NMIs", " disturbed ", kMaxAttemptsInARow,
      " samples in a row: make the program shorter, or turn off their source in the firmware's setup, "
      "such as legacy USB support");
}

// A fast region reads one counter, so a program that has them runs once for each.
Status Sampler::attempt(Trial trial, Pass pass) {
  std::array<Readings, kMaxRegions> fast_readings;
  for (size_t offered = 0; offered < pass.size(); ++offered) {
    const size_t regions_before = sample_.regions.size();
    PmuMeter meter{core_, pmu_, pass, offered, trial.conditions.number(Condition::Overflow)};
    TRY(execute(trial, core_, frames_, meter, sample_));
    const auto is_one_stretch = [](const Region& region) { return region.stretches == 1; };
    if (trial.conditions.has(Condition::Overflow) && !sample_.program_failure &&
        !std::all_of(sample_.regions.begin(), sample_.regions.end(), is_one_stretch)) {
      return fail("the overflow condition needs regions that are entered once, and are not fast");
    }
    if (sample_.program_failure || (offered == 0 && sample_.regions[0].fast_record == 0)) return Done{};
    if (offered == 0 && pass.size() > 1 &&
        (trial.conditions.has(Condition::Interrupts) || trial.conditions.has(Condition::Faults))) {
      return fail(
          "fast regions take each event from another run, with another dose: count one event at a time");
    }
    if (offered != 0 && sample_.regions.size() != regions_before)
      return fail("its regions differ from run to run");
    for (size_t region = 0; region < sample_.regions.size(); ++region) {
      fast_readings[region][offered] = sample_.regions[region].readings[0];
    }
    trial.transcript = nullptr;
  }
  for (size_t region = 0; region < sample_.regions.size(); ++region) {
    std::copy_n(fast_readings[region].begin(), pass.size(), sample_.regions[region].readings.begin());
  }
  return Done{};
}

Result<Readings> Sampler::take_known(const Trial& trial, Pass pass) {
  const Sample& sample = *TRY(take(trial, pass));
  if (sample.program_failure) return fail("a calibration program failed: ", sample.program_failure->reason);
  return sample.regions[0].readings;
}

}  // namespace barecount
