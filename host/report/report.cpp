#include "host/report/report.h"

#include <fmt/core.h>

#include "host/system/terminal.h"

namespace barecount {

Report::Report(const ReportOptions& options)
    : check_(options.check),
      is_live_(options.is_live),
      file_(options.output ? std::make_optional<OutputFile>(*options.output) : std::nullopt),
      table_(file_ && file_->is_standard_output() ? STDERR_FILENO : STDOUT_FILENO) {}

void Report::add(Record record) {
  const auto [entry, is_new] = runs_.try_emplace(record.text("run"));
  RunState& run = entry->second;
  if (record.type() == "machine") {
    run = {record.text("source"), std::nullopt, false};
    if (run.source == "model" || run.source == "linux-on-model") run.model_limits.emplace(record);
  } else if (is_new) {
    table_.finish();
    add_problem(fmt::format("run {} has no machine record, so its counts may be a model's", entry->first));
  }
  if (record.type() == "end") run.ended = true;
  if (run.model_limits && !run.model_limits->apply(record)) return;
  if (file_) file_->write(record.json() + '\n');
  if (file_ && (!file_->keeps_old_file() || (is_live_ && record.type() == "count"))) file_->commit();
  table_.add(record, run.source);
  judge(record);
}

void Report::add_problem(const std::string& problem) {
  table_.flush();
  tell(problem);
  failed_ = true;
}

void Report::judge(const Record& record) {
  const std::string type = record.type(), status = record.text("status");
  if (type == "error") {
    const std::string line = shows_plan_lines_ ? "line " + record.text("line") + " of the plan: " : "";
    add_problem((record.has("line") ? line : "the kernel: ") + record.text("text"));
  }
  if (type == "end" && record.number("failed") > 0) kernel_saw_failure_ = true;
  if (type == "pmu" && record.has("reason"))
    check_failures_.push_back("core " + record.text("core") + " cannot count");
  if (type != "count") return;
  counted_ = true;
  if (status == "failed") failed_benchmarks_.insert(record.text("benchmark"));
  if (record.has("expected") && status != "exact") {
    check_failures_.push_back(
        fmt::format("{}, {}: {}", subject_of(record, false), record.text("event"), status));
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
  if (file_) file_->commit();
  table_.finish();
  if (!failed_benchmarks_.empty()) {
    add_problem("failed: " + joined({failed_benchmarks_.begin(), failed_benchmarks_.end()}, ", "));
  }
  if (kernel_saw_failure_ && !failed_) add_problem("the kernel reports that part of the plan failed");
  if (check_) {
    for (const std::string& failure : check_failures_) add_problem("--check: " + failure);
    if (!counted_ && !failed_) add_problem("--check: nothing was counted");
  }
  return failed_ ? 1 : 0;
}

}  // namespace barecount
