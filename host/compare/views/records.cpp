// -o: a `difference` record for each row and compared source.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/compare/views/views.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

template <class T>
std::optional<T> unless_zero(T value) {
  return value == T{} ? std::nullopt : std::optional{value};
}

SplitFields fields_of(const Split& split) {
  const auto share = [&](Cause cause) { return unless_zero(split.causes[cause]); };
  return {split.total,
          {share(Cause::Entry), share(Cause::Syscalls), share(Cause::Interrupts), share(Cause::Faults)},
          split.unexplained};
}

ComparedSide side_of(const CellSample& median, size_t samples, const LoadedResults& results) {
  const LoadedCount& count = *median.count;
  return {count.run->id,         count.machine().source_name,  results.files[count.run->file],
          count.machine().label, count.benchmark.hash,         count.event.label,
          median.value,          static_cast<int64_t>(samples)};
}

std::string json_of(const Difference& difference, const Joined& joined) {
  const LoadedCount& baseline = *difference.reference().count;
  const int64_t reference = difference.reference().value;
  std::vector<SplitFields> splits(difference.splits.size());
  std::ranges::transform(difference.splits, splits.begin(), fields_of);
  std::vector<std::string_view> kinds;
  for (const Warning& warning : warnings_between(baseline.machine(), difference.count().machine()))
    kinds.push_back(warning.kind);
  if (difference.is_between_builds()) kinds.emplace_back("different-builds");
  for (const Warning& warning : warnings_in(difference)) {
    if (std::ranges::count(kinds, warning.kind) == 0) kinds.push_back(warning.kind);
  }
  const std::string conditions = barecount::joined(baseline.subject.conditions, ", ");
  DifferenceRecord record{
      .benchmark = baseline.benchmark.label,
      .event = baseline.event.label,
      .hash = baseline.benchmark.hash,
      .region = baseline.region.empty() ? kWholeProgram : baseline.region,
      .under = conditions,
      .arguments = baseline.arguments,
      .core_type = baseline.core.type,
      .median = fields_of(difference.median()),
      .past_max_change =
          unless_zero(joined.options.broken_limit(reference, difference.median().sample.value) != nullptr),
      .approximate = unless_zero(difference.approximate),
      .worst_unexplained = difference.worst().unexplained,
      .consistent_with = difference.guess,
      .expected = baseline.expected,
      .baseline = side_of(difference.reference(), difference.baseline.size(), joined.results),
      .compared = side_of(difference.median().sample, splits.size(), joined.results),
      .by_sample = splits,
      .missing_effects = difference.missing,
      .warnings = kinds};
  std::string percent;
  if (joined.options.shows_changes() && reference != 0) {
    percent = fmt::format(
        "{}", 100 * static_cast<double>(record.median.total) / std::abs(static_cast<double>(reference)));
    record.percent = Decimal{percent};
  }
  return json_line(record, "");
}

}  // namespace

void write_records(const Joined& joined, const std::function<void(std::string_view)>& write) {
  constexpr size_t kPieceBytes = 64 << 10;
  const Effects effects{joined};
  std::string text;
  for (const JoinedRow& row : joined.rows) {
    for (const Difference& difference : differences_in(row, joined, effects))
      (text += json_of(difference, joined)) += '\n';
    if (text.size() >= kPieceBytes) write(std::exchange(text, {}));
  }
  write(text);
}

}  // namespace barecount::compare
