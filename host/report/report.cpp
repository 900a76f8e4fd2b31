#include "host/report/report.h"

#include <fmt/core.h>

#include "host/report/csv.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"
#include "kernel/core/results/summary.h"

namespace barecount {

static bool takes_standard_output(const std::optional<OutputFile>& file) {
  return file && file->is_standard_output();
}

Report::Report(const ReportOptions& options)
    : check_(options.check),
      is_live_(options.is_live),
      file_(options.output ? std::make_optional<OutputFile>(*options.output) : std::nullopt),
      csv_(options.csv ? std::make_optional<OutputFile>(*options.csv, "--csv") : std::nullopt),
      page_(options.html ? std::make_optional<OutputFile>(*options.html, "--html") : std::nullopt),
      table_(takes_standard_output(file_) || takes_standard_output(csv_) || takes_standard_output(page_)
                 ? STDERR_FILENO
                 : STDOUT_FILENO,
             options.shows_rows) {}

void Report::add(const StoredRecord& record) {
  if (record.as<ProgressRecord>()) return flush();
  if (record.as<SaveRecord>()) return;
  const auto* const machine = record.as<MachineRecord>();
  if (!machine || (model_options_.empty() && label_.empty())) return corrector_.add(record);
  const std::vector<std::string_view> options{model_options_.begin(), model_options_.end()};
  MachineRecord with_options = *machine;
  if (!options.empty()) with_options.options = options;
  if (!label_.empty()) with_options.label = label_;
  corrector_.add(StoredRecord::of(with_options, record.run));
}

void Report::write(const StoredRecord& record) {
  const auto [entry, is_new] = runs_.try_emplace(std::string{record.run});
  RunState& run = entry->second;
  if (const auto* const machine = record.as<MachineRecord>()) {
    run = {std::string{machine->source ? name_of(*machine->source) : record.spelling("source", "unknown")}};
    run.is_from_model = machine->from_model == true;
  } else if (is_new) {
    table_.finish();
    fail(fmt::format("run {} has no machine record, so its counts may be a model's", entry->first));
  }
  if (run.number == 0) run.number = ++runs_begun_;
  if (page_ && (is_new || record.as<MachineRecord>())) {
    run.place_on_page = page_runs_.size();
    page_runs_.push_back({run.source, {}});
  }
  if (page_) page_runs_[run.place_on_page].records.push_back(record);
  if (record.as<EndRecord>()) run.ended = true;
  if (file_) file_->write(record.json() + '\n');
  if (file_ && (!file_->keeps_old_file() || (is_live_ && record.as<CountRecord>()))) file_->commit();
  if (const auto* const count = record.as<CountRecord>(); count && csv_) {
    if (!counted_) csv_->write(kCsvHeading);
    csv_->write(csv_rows(*count, run.is_from_model ? name_of(Source::Model) : run.source, run.number));
    if (is_live_) csv_->commit();
  }
  table_.add(record, run.source);
  judge(record);
}

void Report::add_problem(const std::string& problem) {
  corrector_.add_gap();
  fail(problem);
}

void Report::fail(const std::string& problem) {
  table_.flush();
  tell(problem);
  failed_ = true;
}

void Report::judge(const StoredRecord& record) {
  if (const auto* const error = record.as<ErrorRecord>()) {
    const std::string line = shows_plan_lines_ ? with("line ", error->line) + " of the plan: " : "";
    fail(as_string(error->line ? line : "the kernel: ", error->text));
  }
  if (const auto* const end = record.as<EndRecord>(); end && end->failed > 0) kernel_saw_failure_ = true;
  if (const auto* const pmu = record.as<PmuRecord>(); pmu && !pmu->reason.empty())
    check_failures_.push_back("core" + with(" ", pmu->core.number) + " cannot count");
  const auto* const count = record.as<CountRecord>();
  if (!count) return;
  counted_ = true;
  if (count->refusal() && count->refusal()->kind == RefusalKind::Failed)
    failed_benchmarks_.emplace(count->benchmark.label);
  const std::string_view verdict = summarize(*count).verdict;
  if (check_ && count->expected && verdict != name_of(Verdict::Exact) && verdict != kExplained) {
    check_failures_.push_back(fmt::format("{}, {}: {}", subject_of(*count, false), count->event.label,
                                          record.spelling("status", verdict)));
  }
}

std::vector<std::string> Report::unfinished_runs() const {
  std::vector<std::string> names;
  for (const auto& [name, run] : runs_) {
    if (!run.ended) names.push_back(name);
  }
  return names;
}

int Report::finish() {
  corrector_.finish();
  if (file_) file_->commit();
  if (csv_) csv_->commit();
  if (page_ && !page_runs_.empty()) {
    page_->write(machine_page(std::exchange(page_runs_, {})));
    page_->commit();
  }
  table_.finish();
  if (!failed_benchmarks_.empty()) add_problem("failed: " + joined(failed_benchmarks_, ", "));
  if (kernel_saw_failure_ && !failed_) add_problem("the kernel reports that part of the plan failed");
  if (check_) {
    for (const std::string& failure : check_failures_) add_problem("--check: " + failure);
    if (!counted_ && !failed_) add_problem("--check: nothing was counted");
  }
  return failed_ ? 1 : 0;
}

}  // namespace barecount
