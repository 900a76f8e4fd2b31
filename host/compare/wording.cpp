#include "host/compare/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/system/process.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {

std::string listed(const std::vector<std::string>& items, std::string_view last_word) {
  if (items.size() < 2) return joined(items, "");
  return fmt::format("{} {} {}", joined({items.begin(), items.end() - 1}, ", "), last_word, items.back());
}

std::string subject_of(const LoadedCount& count, CoreType core_type) {
  const std::array<std::string_view, 4> marks{*count.region, name_of(core_type),
                                              count.serves_study ? std::string_view{} : *count.parameter,
                                              *count.conditions};
  return *count.benchmark + with(" -- ", shell_quoted({count.arguments.begin(), count.arguments.end()})) +
         with(" [", joined(marks, ", "), "]");
}

std::string describe(const SourceColumn& column, const LoadedResults& results) {
  constexpr size_t kShownFiles = 3;
  const LoadedMachine& machine = *column.machine;
  std::vector<std::string> files;
  if (machine.is_expectation && !machine.effects_machine) return "your own count";
  files.reserve(column.files.size());
  for (const size_t file : column.files) files.push_back(results.files[file]);
  std::ranges::sort(files);
  files.resize(std::min(files.size(), kShownFiles));
  if (column.files.size() > kShownFiles)
    files.push_back(fmt::format("{} more", column.files.size() - kShownFiles));
  return joined(
      {(machine.is_expectation ? "your own count, with the effects in " : "") + listed(files, "and"),
       joined({std::string{column.label.starts_with(machine.cpu) ? "" : machine.cpu},
               with("stepping ", machine.stepping), with("microcode ", machine.microcode),
               machine.is_model() ? joined(machine.options, ",") : with("under ", machine.hypervisor)},
              ", ")},
      ": ");
}

std::string spread_text(int64_t median, int64_t least, int64_t most) {
  return with_sign(clamped_difference(least, median)) + " to " + with_sign(clamped_difference(most, median));
}

CellText describe(JoinedCell cell) {
  const std::vector<CellSample> samples = samples_of(cell);
  if (samples.empty()) return {*cell[0]->status, ""};
  const CellSample& median = samples[median_index(samples.size())];
  CellText text{grouped(median.value), "n=" + std::to_string(samples.size())};
  if (samples.front().value != samples.back().value)
    text.detail += ", " + spread_text(median.value, samples.front().value, samples.back().value);
  if (median.count->is_estimate) text.detail += ", estimate";
  return text;
}

std::string expected_in(const JoinedRow& row) {
  for (const LoadedCount* count : row.counts) {
    if (count->expected) return grouped(*count->expected);
  }
  return "-";
}

std::string describe(const Difference& difference, const Split& split) {
  constexpr ByCause<std::string_view> kOneCause{
      {"entry", "a system-call return", "an interrupt", "a page fault"}};
  std::array order = kCauses;
  std::ranges::sort(order, std::greater{}, [&](Cause one) {
    return std::pair{std::abs(split.causes[one]), one};
  });
  if (split.total == 0 && split.unexplained == 0) return "no difference";
  if (difference.is_between_builds()) return with_sign(split.total) + " in another build";
  std::string text = split.total == 0
                         ? "no difference: "
                         : grouped(std::abs(split.total)) + (split.total > 0 ? " too many: " : " too few: ");
  for (const Cause cause : order) {
    const int64_t amount = split.causes[cause], dose = split.doses[cause];
    if (amount == 0) continue;
    if (difference.approximate) text += "about ";
    text += grouped(amount) + " from ";
    if (dose != 1 && dose != amount && cause != Cause::Entry) text += grouped(dose) + ' ';
    text += dose == 1 ? kOneCause[cause] : kCauseWords[cause];
    text += ", ";
  }
  return text + grouped(split.unexplained) + " unexplained";
}

std::string describe_guess(const Difference& difference) {
  if (!difference.guess) return "";
  const Guess& guess = *difference.guess;
  std::vector<std::string> parts;
  if (guess.interrupts != 0) {
    parts.push_back(counted(guess.interrupts, "interrupt") + (!guess.or_faults        ? ""
                                                              : guess.interrupts == 1 ? " or page fault"
                                                                                      : " or page faults"));
  }
  if (guess.faults != 0) parts.push_back(counted(guess.faults, "page fault"));
  if (guess.entry) parts.emplace_back(kCauseWords[Cause::Entry]);
  if (guess.syscalls) parts.emplace_back(kCauseWords[Cause::Syscalls]);
  if (guess.or_faults && parts.size() == 2) parts[0] += ',';
  std::string text = " (consistent with " + listed(parts, "and");
  if (const LoadedDose* const bound = guess.bound)
    text +=
        "; at most " + grouped(bound->samples[difference.median().sample.index]) + with(" by ", *bound->how);
  return text + ')';
}

std::string describe_sides(const Difference& difference, const Joined& joined) {
  const std::vector<Split>& splits = difference.splits;
  const auto open = std::ssize(splits) - std::ranges::count(splits, 0, &Split::unexplained);
  return fmt::format("{} against {} ({})", joined.columns[difference.count().column].label,
                     joined.columns[difference.reference().count->column].label,
                     splits.size() == 1               ? "1 sample"
                     : difference.is_between_builds() ? fmt::format("median of {} samples", splits.size())
                     : open == 0
                         ? fmt::format("median of {} samples, each with 0 unexplained", splits.size())
                         : fmt::format("median of {} samples, {} with a remainder", splits.size(), open));
}

std::vector<std::string> describe_outliers(const Difference& difference) {
  constexpr size_t kShown = 5;
  std::vector<const Split*> outliers;
  for (const Split& split : difference.splits) {
    if (split.unexplained != 0 && split.unexplained != difference.median().unexplained)
      outliers.push_back(&split);
  }
  std::ranges::stable_sort(outliers, {}, [](const Split* split) { return -std::abs(split->unexplained); });
  std::vector<std::string> lines;
  for (const Split* split : std::span{outliers}.first(std::min(outliers.size(), kShown)))
    lines.push_back(
        fmt::format("a sample of {}: {}", grouped(split->sample.value), describe(difference, *split)));
  return lines;
}

void ComparisonTotals::add(const Difference& difference) {
  columns.emplace(difference.reference().count->column, difference.count().column);
  ++(difference.is_equal() ? equal : difference.worst().unexplained == 0 ? explained : unexplained);
}

std::string ComparisonTotals::describe() const {
  if (equal + explained + unexplained == 0)
    return "Nothing could be compared: no count has a partner with samples.";
  return fmt::format("{}: {} equal, {} fully explained, {} with a remainder.",
                     counted(equal + explained + unexplained, "comparison"), grouped(equal),
                     grouped(explained), grouped(unexplained));
}

}  // namespace barecount::compare
