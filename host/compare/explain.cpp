#include "host/compare/explain.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace barecount::compare {
namespace {

int64_t clamped(__int128 value) {
  return static_cast<int64_t>(std::clamp<__int128>(value, -INT64_MAX, INT64_MAX));
}

// To the nearest whole count.
int64_t times(double per, int64_t dose) {
  if (std::abs(per) < 0x1p31 && static_cast<int32_t>(per) == per)
    return clamped(__int128{dose} * static_cast<int32_t>(per));
  return std::llroundl(std::clamp<long double>(static_cast<long double>(per) * dose, -INT64_MAX, INT64_MAX));
}

// How many of these the sample holds. Nothing where that is unknown.
std::optional<int64_t> dose_in(const CellSample& sample, Cause cause) {
  const LoadedCount& count = *sample.count;
  const bool is_subtracted = count.machine().is_bare() && cause <= Cause::Syscalls;
  if (const LoadedDose* dose = count.dose(cause); dose != nullptr && !is_subtracted) {
    const int64_t given = dose->samples[sample.index];
    return dose->is_bound && given != 0 ? std::nullopt : std::optional{given};
  }
  return count.machine().is_bare() || count.machine().is_simulated() ? std::optional<int64_t>{0}
                                                                     : std::nullopt;
}

// How many more than the reference holds.
std::optional<int64_t> extra_dose(const CellSample& sample, const CellSample& reference, Cause cause) {
  // Under Linux only a marker's cost is ever subtracted, so the doses hold even where it was left in.
  const LoadedCount& baseline = *reference.count;
  if (cause <= Cause::Syscalls && (baseline.holds_cost || baseline.holds_calls) &&
      baseline.machine().is_bare())
    return 0;
  const std::optional<int64_t> own = dose_in(sample, cause), other = dose_in(reference, cause);
  return own && other ? std::optional{clamped_difference(*own, *other)} : std::nullopt;
}

Rates rates_for(const LoadedCount& count, const LoadedCount& baseline, const Joined& joined) {
  const LoadedDose* calls = count.dose(Cause::Syscalls);
  return joined.effects.rates_for(baseline,
                                  calls != nullptr ? calls->by_int80 : baseline.width == Width::Bits32);
}

// `plausible` is the most interrupts that the program can have met.
std::optional<Guess> guess_at(const Split& split, const CellSample& reference, const Rates& rates,
                              int64_t plausible) {
  const auto open_rate = [&](Cause cause) {
    const bool is_open = !extra_dose(split.sample, reference, cause) && rates[cause] && rates[cause]->exact;
    return is_open ? times(rates[cause]->per, 1) : 0;
  };
  Guess guess;
  int64_t rest = split.unexplained;
  const auto take = [&](int64_t amount) {
    if (amount <= 0 || amount > rest) return false;
    rest -= amount;
    return true;
  };
  guess.entry = take(open_rate(Cause::Entry));
  // With no OS, the baseline's correction is the cost of one entry and of this program's own calls.
  if (!extra_dose(split.sample, reference, Cause::Syscalls) && rates[Cause::Entry] &&
      reference.count->correction && reference.count->machine().is_bare()) {
    guess.syscalls =
        take(clamped_difference(*reference.count->correction, times(rates[Cause::Entry]->per, 1)));
  }
  if (rest == 0) return guess.entry || guess.syscalls ? std::optional{guess} : std::nullopt;

  const int64_t per_interrupt = open_rate(Cause::Interrupts), per_fault = open_rate(Cause::Faults);
  const int64_t per = per_interrupt > 0 ? per_interrupt : per_fault;
  if (rest < 0 || per <= 0 || rest % per != 0) return std::nullopt;
  (per_interrupt > 0 ? guess.interrupts : guess.faults) = rest / per;
  guess.or_faults = per_interrupt > 0 && per_fault == per_interrupt;
  if (!guess.or_faults)
    guess.bound = split.sample.count->dose(per_interrupt > 0 ? Cause::Interrupts : Cause::Faults);
  if (guess.bound != nullptr) plausible = guess.bound->samples[split.sample.index];
  return rest / per <= plausible ? std::optional{guess} : std::nullopt;
}

Difference explain(const JoinedRow& row, const std::vector<CellSample>& baseline,
                   const std::vector<CellSample>& samples, const Joined& joined) {
  Difference difference{&row, baseline, {}, false, {}, {}};
  const CellSample& reference = difference.reference();
  ByCause<bool> missing, uncounted;
  Rates rates;
  const LoadedCount* rated = nullptr;
  difference.splits.reserve(samples.size());
  for (const CellSample& sample : samples) {
    if (std::exchange(rated, sample.count) != sample.count)
      rates = rates_for(*rated, *reference.count, joined);
    Split& split = difference.splits.emplace_back(Split{sample});
    split.unexplained = split.total = clamped_difference(sample.value, reference.value);
    for (const Cause cause : kCauses) {
      const std::optional<int64_t> dose = extra_dose(sample, reference, cause);
      if (dose == 0) continue;
      missing[cause] |= !rates[cause];
      uncounted[cause] |= !dose_in(sample, cause) && (!rates[cause] || rates[cause]->per != 0);
      if (!dose || !rates[cause]) continue;
      split.doses[cause] = *dose;
      split.causes[cause] = times(rates[cause]->per, *dose);
      split.unexplained = clamped_difference(split.unexplained, split.causes[cause]);
      difference.approximate |= !rates[cause]->exact;
    }
  }
  if (difference.worst().unexplained == 0 || difference.is_between_builds()) return difference;
  std::ranges::copy_if(kCauses, std::back_inserter(difference.missing),
                       [&](Cause cause) { return missing[cause]; });
  std::ranges::copy_if(std::array{Cause::Interrupts, Cause::Faults}, std::back_inserter(difference.uncounted),
                       [&](Cause cause) { return uncounted[cause]; });
  // Taking an interrupt or a fault costs more than a thousand instructions' time.
  const auto largest = joined.largest_counts.find(row.program);
  const int64_t plausible = 100 + (largest != joined.largest_counts.end() ? largest->second : 0) / 1000;
  difference.guess = guess_at(difference.median(), reference,
                              rates_for(difference.count(), *reference.count, joined), plausible);
  return difference;
}

}  // namespace

int64_t clamped_difference(int64_t left, int64_t right) { return clamped(__int128{left} - right); }

std::vector<CellSample> samples_of(JoinedCell cell) {
  std::vector<CellSample> samples;
  samples.reserve(cell[0]->samples.size());
  for (const LoadedCount* count : cell) {
    for (size_t index = 0; index < count->samples.size(); ++index) {
      samples.push_back({count->samples[index], count, index});
    }
  }
  if (!std::ranges::is_sorted(samples, {}, &CellSample::value))
    std::ranges::stable_sort(samples, {}, &CellSample::value);
  return samples;
}

const Split& Difference::worst() const {
  return *std::ranges::max_element(splits, {},
                                   [](const Split& split) { return std::abs(split.unexplained); });
}

bool Difference::is_equal() const {
  return splits.front().total == 0 && splits.back().total == 0 && worst().unexplained == 0;
}

bool Difference::is_between_builds() const {
  const Name one = reference().count->hash, other = count().hash;
  return !one.empty() && !other.empty() && one != other;
}

std::vector<Difference> differences_in(const JoinedRow& row, const Joined& joined) {
  std::vector<Difference> differences;
  if (!row.has_partner()) return differences;
  std::vector<CellSample> baseline;
  const std::vector<JoinedCell> cells = row.cells();
  for (const JoinedCell cell : cells) {
    std::vector<CellSample> samples = samples_of(cell);
    if (samples.empty()) continue;
    if (!baseline.empty()) {
      const std::optional<uint16_t> column = joined.columns[cell[0]->column].own_baseline;
      const auto own = column && column != baseline[0].count->column
                           ? std::ranges::find(cells, *column, [](JoinedCell one) { return one[0]->column; })
                           : cells.end();
      const std::vector<CellSample> own_samples =
          own == cells.end() ? std::vector<CellSample>{} : samples_of(*own);
      differences.push_back(explain(row, own_samples.empty() ? baseline : own_samples, samples, joined));
    } else if (cell[0]->column == 0 || !joined.baseline_was_chosen) {
      baseline = std::move(samples);
    }
  }
  return differences;
}

}  // namespace barecount::compare
