// A benchmark's counts: one for each event in each region. The regions are known only after the first sample.
#pragma once

#include "kernel/core/engine/count.h"
#include "kernel/machine/memory/frames.h"

namespace barecount {

template <class T>
Result<std::span<T>> take_array(Frames& frames, size_t count) {
  const auto array = frames.take_array<T>(count);
  if (!array) return fail("this machine's memory cannot hold so many samples: ask for fewer");
  return *array;
}

class CountTable {
 public:
  CountTable(std::span<Count> events, size_t samples, Frames& frames)
      : counts_(events), events_(events.size()), samples_(samples), frames_(frames) {}

  size_t events() const { return events_; }
  size_t samples() const { return samples_; }
  size_t regions() const { return counts_.size() / events_; }
  std::span<Count> all() const { return counts_; }
  std::span<Count> region(size_t index) const { return counts_.subspan(index * events_, events_); }

  // The first call makes room for the sample's regions. Later ones check that they are the same.
  Status match(const Sample& sample);
  // Room for what a pass did in each region.
  Result<std::span<Dose>> take_doses() { return take_array<Dose>(frames_, regions() * samples_); }

  // Leaves one region of two: the second less the first, which has `copies` fewer of the same code.
  void keep_difference(int64_t copies);

  void refuse(size_t event, Verdict verdict, std::string_view reason) const;
  void refuse_undecided(Verdict verdict, std::string_view reason) const;

 private:
  Status lay_out(const Sample& sample);

  std::span<Count> counts_;
  size_t events_, samples_;
  Frames& frames_;
  bool is_laid_out_ = false;
};

}  // namespace barecount
