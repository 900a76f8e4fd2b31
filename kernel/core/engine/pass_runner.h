// Takes the samples of one pass, and turns them into counts.
#pragma once

#include "kernel/core/engine/calibration.h"
#include "kernel/core/engine/count_table.h"
#include "kernel/core/engine/pass_guard.h"
#include "kernel/machine/report/report.h"

namespace barecount {

class PassRunner final : SampleObserver {
 public:
  PassRunner(Sampler& sampler, Calibrator& calibrator, Reporter& report, CountTable& table,
             const ProgressPoint& progress);

  // `exits` is the program of the vmexits condition, if that is in effect. Gives each count of the pass its
  // verdict, unless the program itself fails, which is returned.
  std::optional<Failure> run(const Trial& trial, const Program* exits, PassGuard& guard);

 private:
  struct Member {
    size_t event;
    size_t plus;  // Positions in the pass.
    std::optional<size_t> minus;

    int64_t reading(const Readings& readings) const {
      return readings[plus] - (minus ? readings[*minus] : 0);
    }
  };

  size_t assign(unsigned counter, const CounterEvent& event);
  Pass pass() const { return {assignments_.begin(), assignments_.size()}; }
  Status take_samples(Trial trial, const Program* exits);
  Status keep(const Sample& sample);
  Status add_exits(const Program& exits);
  void correct(const Member& member, Count& count, Width width, const Program* exits);

  void before_attempt() override;
  Status disturbed(const Sample& sample) override;

  Sampler& sampler_;
  Calibrator& calibrator_;
  Reporter& report_;
  CountTable& table_;
  std::span<Dose> doses_;  // Each region's, one after the other.
  ProgressPoint progress_;
  std::optional<uint64_t> last_progress_;
  FixedVector<Assignment, kMaxCountersInPass> assignments_;
  FixedVector<Member, kMaxEvents> members_;
  std::optional<Failure> program_failure_;
};

}  // namespace barecount
