#include "kernel/core/engine/count_table.h"

namespace barecount {

Status CountTable::match(const Sample& sample) {
  if (!is_laid_out_) return lay_out(sample);
  bool same = sample.regions.size() == regions();
  for (size_t index = 0; same && index < regions(); ++index) {
    same = sample.regions[index].name.view() == region(index).front().region.view();
  }
  if (!same) return fail("its regions differ from run to run: make it enter the same ones in the same order");
  return Done{};
}

Status CountTable::lay_out(const Sample& sample) {
  constexpr size_t kSpareDisturbedSamples = 64;
  const std::span<Count> counts = TRY(take_array<Count>(frames_, events_ * sample.regions.size()));
  for (size_t index = 0; index < counts.size(); ++index) {
    Count& count = counts[index] = counts_[index % events_];
    count.region = sample.regions[index / events_].name;
    // What a program states is one figure, which cannot be that of several regions.
    if (sample.regions.size() > 1) count.expected.reset();
    if (count.verdict) continue;
    count.raw = TRY(take_array<int64_t>(frames_, samples_));
    count.samples = TRY(take_array<int64_t>(frames_, samples_));
    count.disturbed_storage = TRY(take_array<DisturbedSample>(frames_, samples_ + kSpareDisturbedSamples));
  }
  counts_ = counts;
  is_laid_out_ = true;
  return Done{};
}

void CountTable::keep_difference(int64_t copies) {
  for (size_t event = 0; event < events_; ++event) {
    const Count& fewer = region(0)[event];
    Count& count = region(1)[event];
    count.region = Text<kMaxRegionNameBytes>::of("copies");
    if (count.expected && fewer.expected) *count.expected -= *fewer.expected;
    if (count.samples.empty()) continue;
    for (size_t index = 0; index < samples_; ++index)
      count.samples[index] = count.raw[index] - fewer.raw[index];
    count.baseline = fewer.raw;
    count.copies = copies;
    count.correction.reset();
    count.cost_range.reset();
    count.verdict = judge(count.samples, count.expected);
  }
  counts_ = region(1);
}

void CountTable::refuse(size_t event, Verdict verdict, std::string_view reason) const {
  for (size_t index = 0; index < regions(); ++index) region(index)[event].refuse(verdict, reason);
}

void CountTable::refuse_undecided(Verdict verdict, std::string_view reason) const {
  for (Count& count : counts_) {
    if (!count.verdict) count.refuse(verdict, reason);
  }
}

}  // namespace barecount
