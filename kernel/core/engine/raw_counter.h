// Counts thousands of events cheaply, for a survey: with no calibration, no records and no checkpoints.
#pragma once

#include "kernel/core/engine/benchmark_runner.h"

namespace barecount {

// A checkpoint writes to the stick and a progress record to a slow serial port, and either outlasts a short
// pass. So this lets passes go by, but for one progress record a second.
class SparseObserver final : public ProgressObserver {
 public:
  explicit SparseObserver(const EngineContext& context) : context_(context) {}

  // Stands for all the passes up to the next one. A failure is the reason to skip them.
  Status checkpoint(const Run& run, Texts items);
  void progress(const ProgressPoint& point) override;

  const EngineContext& context() const { return context_; }
  // The same, with this observer.
  EngineContext context_with(ResultSink& results);

 private:
  const EngineContext& context_;
  std::optional<uint64_t> last_progress_;
};

class RawCounter {
 public:
  RawCounter(SparseObserver& observer, CoreState& core, const Run& run)
      : observer_(observer), core_(core), run_(run) {}

  // Calls `visit` with each item's position and its count in the program's first region. It must take nothing
  // from the arena. Fails if the program does.
  template <class Visit>
  Status count(Texts items, const Conditions& conditions, unsigned samples, Visit visit) const {
    struct Receiver final : ResultSink {
      Receiver(Visit& visitor, size_t rows) : visit(visitor), size(rows) {}
      void add(const AnyRecord& record) override {
        const auto* const program = std::get_if<ProgramRecord>(&record);
        if (program && !program->reason.empty())
          status = fail(program->benchmark.label, " failed: ", program->reason);
        const auto* const count = std::get_if<CountRecord>(&record);
        if (count && next < size) visit(next++, *count);
      }
      Visit& visit;
      size_t size, next = 0;
      Status status = Done{};
    } receiver{visit, items.size()};
    if (!items.empty()) TRY(run_into(receiver, items, conditions, samples));
    return receiver.status;
  }

  // The run's own, without those that add work.
  Result<Conditions> undosed_conditions() const;
  // Enough to show whether a reading repeats.
  unsigned samples_to_repeat() const;
  // What all samples read. In a guest, the least that two read, since the host's exits only add.
  std::optional<int64_t> repeated_reading(const Figures& figures) const;
  // All that the program states of its own counts. They are in the arena.
  Result<std::span<const StatedCount>> stated_counts() const;

 private:
  Status run_into(ResultSink& results, Texts items, const Conditions& conditions, unsigned samples) const;

  SparseObserver& observer_;
  CoreState& core_;
  const Run& run_;
};

}  // namespace barecount
