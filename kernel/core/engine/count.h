// One event's result for one benchmark.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernel/core/engine/cost.h"
#include "kernel/core/engine/sample.h"
#include "kernel/core/pmu/schedule.h"

namespace barecount {

enum class Verdict : uint8_t { Exact, Offset, Repeatable, Varies, Unsupported, Failed };

std::string_view verdict_name(Verdict verdict);
Verdict judge(std::span<const int64_t> samples, std::optional<int64_t> expected);

struct DisturbedSample {
  int64_t raw = 0;
  uint32_t smis = 0, nmis = 0;
};

struct Count {
  std::string_view item;  // Of the plan's event list.
  std::optional<ResolvedEvent> event;
  std::optional<Placement> placement;
  std::optional<int64_t> expected;
  Text<kMaxRegionNameBytes> region = Text<kMaxRegionNameBytes>::of(kWholeProgram);

  std::span<int64_t> raw, samples;
  std::span<const int64_t> baseline;  // For --asm: what was subtracted from each reading.
  std::optional<int64_t> copies;
  std::span<const Dose> doses;        // One for each sample.
  std::optional<int64_t> correction;  // Where it is the same for every sample.
  std::optional<Cost> cost_range;     // Where nothing could be subtracted.
  std::span<DisturbedSample> disturbed_storage;
  size_t disturbed_total = 0;

  std::optional<Verdict> verdict;
  Reason reason;

  std::span<const DisturbedSample> disturbed() const {
    return disturbed_storage.first(std::min(disturbed_total, disturbed_storage.size()));
  }

  // A number that could not be taken is never shown as a number.
  void refuse(Verdict why, std::string_view text) {
    verdict = why;
    reason = Reason::of(text);
    raw = samples = {};
    doses = {};
    baseline = {};
    copies.reset();
    correction.reset();
    cost_range.reset();
  }
};

}  // namespace barecount
