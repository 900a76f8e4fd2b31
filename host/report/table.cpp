#include "host/report/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/records/subject.h"
#include "host/system/files.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"
#include "kernel/core/results/summary.h"

namespace barecount {
namespace {

constexpr std::array<bool, 9> kIsNumber{false, false, true, true, true, false, false, true, false};

std::string range(int64_t least, int64_t most) {
  return least == most ? grouped(least) : grouped(least) + " to " + grouped(most);
}

// What the figures hold besides the program's own work.
std::string remarks_on(const Figures& figures) {
  std::vector<std::string> doses;
  for (const Cause cause : {Cause::Interrupts, Cause::Faults, Cause::VmExits}) {
    const DoseSeries* const dose = figures.dose(cause);
    if (!dose || dose->samples.empty() || figures.raw.empty()) continue;
    const auto [least, most] = std::ranges::minmax(dose->samples);
    doses.push_back(as_string(name_of(cause), ": ",
                              dose->bound == true ? "at most " + grouped(most) : range(least, most)));
  }
  const std::optional<IntegerPair> cost = figures.cost_range;
  return joined(
      {figures.per_copy ? as_string(*figures.per_copy, " per copy, of ", Grouped{figures.copies.value_or(0)})
                        : "",
       joined(doses, ", "), as_string(describe_host_exits(figures)), as_string(describe_correction(figures)),
       cost ? "not corrected: includes a cost of " + range((*cost)[0], (*cost)[1]) : ""},
      "; ");
}

std::string disturbances(std::span<const DisturbedSample> samples, std::optional<int64_t> total) {
  if (samples.empty() && !total) return "";
  const auto any_has = [&](auto cause) {
    return std::ranges::any_of(samples,
                               [&](const DisturbedSample& hit) { return static_cast<bool>(hit.*cause); });
  };
  const std::string causes =
      joined({any_has(&DisturbedSample::smis) ? "SMI" : "", any_has(&DisturbedSample::nmis) ? "NMI" : "",
              any_has(&DisturbedSample::stray_interrupts) ? "stray interrupt" : ""},
             ", ");
  return counted(total.value_or(std::ssize(samples)), "disturbed sample") + " set aside" +
         with(" (", causes, ")");
}

}  // namespace

std::string subject_of(const CountRecord& count, bool name_core) {
  return Subject::of(count, name_core).text();
}

void Table::add(const StoredRecord& record, std::string_view source) {
  if (record.as<EffectRecord>()) return;
  const auto* const count = record.as<CountRecord>();
  const auto* const reference = record.as<ReferenceRecord>();
  const std::string_view benchmark = count       ? count->benchmark.label
                                     : reference ? reference->benchmark.label
                                                 : "";
  if (benchmark.empty() || benchmark != benchmark_) flush();
  const bool follows_finding = std::exchange(in_findings_, record.as<FindingRecord>() != nullptr);
  benchmark_ = benchmark;
  if (count) {
    rows_.push_back(row_for(*count, record.spelling("status"), source));
  } else if (reference) {
    below_rows_ += describe(*reference);
  } else if (const auto* const program = record.as<ProgramRecord>()) {
    benchmark_ = program->benchmark.label;
    below_rows_ = describe(*program);
    program_reason_ = program->reason;
  } else if (const auto* const finding = record.as<FindingRecord>()) {
    if (!follows_finding) finish();
    print((follows_finding ? "" : "\nFindings" + with(" on core ", finding->core.number) + '\n') +
          describe(*finding));
  } else if (const auto* const machine = record.as<MachineRecord>()) {
    finish();
    first_core_.reset();
    print((lines_ != 0 ? "\n" : "") + describe(*machine, source));
  } else if (const auto* const pmu = record.as<PmuRecord>()) {
    print((std::exchange(needs_heading_, true) ? "" : "\n") + describe(*pmu));
  } else if (const auto* const proof = record.as<ProofRecord>()) {
    // The model has no clock, so its cycle counters are expected to fail.
    if (!is_on_model(enumerator_named<Source>(source)) || !proof->event.ends_with("cycles"))
      print(describe(*proof));
  }
}

CountCells count_headings() {
  return {"benchmark", "event", "expected", "measured", "difference", "verdict", "source", "samples"};
}

CountCells cells_of(const CountRecord& count, std::string_view unknown_status, std::string_view source,
                    bool name_core) {
  const CountSummary summary = summarize(count);
  const Figures figures = count.figures() ? *count.figures() : Figures{};
  std::string measured = summary.measured ? grouped(*summary.measured) : "-";
  std::string spread = summary.spread ? range((*summary.spread)[0], (*summary.spread)[1]) : "";
  if (std::vector<Decimal> times{figures.decimal_samples.begin(), figures.decimal_samples.end()};
      !times.empty()) {
    std::ranges::sort(times, {},
                      [](Decimal time) { return std::strtod(std::string{time.digits}.c_str(), nullptr); });
    measured = times[median_index(times.size())].digits;
    if (times[0].digits != times.back().digits)
      spread = as_string(times[0].digits, " to ", times.back().digits);
  }
  const int64_t samples = std::ssize(figures.samples) + std::ssize(figures.decimal_samples);
  const std::optional<ParameterValue> size = count.benchmark.parameter;
  return {subject_of(count, name_core),
          std::string{count.event.label},
          count.expected ? grouped(*count.expected) : "-",
          measured,
          summary.difference ? with_sign(*summary.difference) : "-",
          std::string{unknown_status.empty() ? summary.verdict : unknown_status},
          std::string{source},
          grouped(samples),
          joined({std::string{samples == 0 ? "" : count.unit}, with("median of ", spread),
                  size ? as_string(size->name, '=', size->value) : "", remarks_on(figures),
                  disturbances(figures.disturbed, count.disturbed_total)},
                 "; ")};
}

Table::Row Table::row_for(const CountRecord& count, std::string_view unknown_status,
                          std::string_view source) {
  if (!first_core_) first_core_ = count.core.number;
  const std::string_view reason = count.refusal() ? count.refusal()->reason : "";
  if (reason == program_reason_) program_reason_.clear();
  Row row = cells_of(count, unknown_status, source, count.core.number != first_core_);
  row.back() = joined({row.back(), joined({footnote(reason), footnote(count.caveat)}, " ")}, "; ");
  for (std::string& cell : row) cell = harmless(cell);
  return row;
}

std::string Table::footnote(std::string_view text) {
  if (text.empty()) return "";
  const auto [entry, is_new] = footnote_numbers_.emplace(text, footnote_numbers_.size() + 1);
  if (is_new) footnotes_ += fmt::format("[{}] {}\n", entry->second, harmless(text));
  return fmt::format("[{}]", entry->second);
}

std::string Table::format(const Row& row) const {
  std::string line;
  for (size_t column = 0; column < row.size(); ++column) {
    line +=
        fmt::format(fmt::runtime(kIsNumber[column] ? "{:>{}}  " : "{:<{}}  "), row[column], widths_[column]);
  }
  return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
}

void Table::flush() {
  for (const Row& row : rows_) {
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      if (row[column].size() <= widths_[column]) continue;
      widths_[column] = row[column].size();
      needs_heading_ = true;
    }
  }
  std::string text = rows_.empty() ? "" : "\n";
  if (!rows_.empty() && std::exchange(needs_heading_, false)) text += format(count_headings());
  for (const Row& row : rows_) text += format(row);
  if (!program_reason_.empty()) text += "  " + harmless(benchmark_ + ": " + program_reason_) + '\n';
  text += below_rows_;
  rows_.clear();
  program_reason_.clear();
  below_rows_.clear();
  print(text);
}

void Table::finish() {
  flush();
  if (!footnotes_.empty()) print('\n' + std::exchange(footnotes_, ""));
  footnote_numbers_.clear();
  needs_heading_ = true;
}

void Table::print(const std::string& text) {
  lines_ += static_cast<size_t>(std::ranges::count(text, '\n'));
  write_all(descriptor_, text, "the table");
}

}  // namespace barecount
