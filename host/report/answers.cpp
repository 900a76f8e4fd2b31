#include "host/report/answers.h"

#include "host/system/terminal.h"
#include "kernel/core/answer/text_layout.h"

namespace barecount {
namespace {

constexpr size_t kTerminalLines = 50, kLeastLinesOfAnswer = 30;

struct HarmlessLines final : LineSink {
  void line(std::string_view words, Grade /*grade*/, size_t /*plain_letters*/) override {
    text += harmless(words) + '\n';
  }
  std::string text;
};

}  // namespace

void RunFindings::add(const StoredRecord& record) {
  if (!record.typed) return;
  const bool is_understood = record.unknown_values.empty() && !record.has_huge_number;
  if (const auto* const finding = record.as<FindingRecord>(); finding && !is_understood) {
    findings_.add(FindingRecord{.core = finding->core, .study = finding->study, .text = finding->text});
  } else if (is_understood || !record.as<EffectRecord>()) {
    findings_.add(*record.typed);
  }
}

const Findings& RunFindings::finish() {
  findings_.finish();
  return findings_;
}

void TerminalReport::add(const StoredRecord& record, std::string_view source) {
  if (record.as<MachineRecord>()) finish();
  if (record.as<PmuRecord>()) show_held_counts();
  source_ = source;
  if (!findings_) findings_ = std::make_unique<RunFindings>();
  findings_->add(record);

  const auto* const count = record.as<CountRecord>();
  if (!shows_rows_ && count && count->study.value_or(Study::None) != Study::None) {
    held_counts_.push_back(record);
  } else if (!shows_rows_ && record.as<FindingRecord>()) {
    held_counts_.clear();
  } else {
    const size_t before = table_.lines();
    table_.add(record, source);
    if (record.as<MachineRecord>() || record.as<PmuRecord>() || record.as<ProofRecord>())
      heading_lines_ += table_.lines() - before;
  }
}

void TerminalReport::show_held_counts() {
  for (const StoredRecord& count : std::exchange(held_counts_, {})) table_.add(count, source_);
}

void TerminalReport::finish() {
  show_held_counts();
  table_.finish();
  const size_t room =
      kTerminalLines - std::min(std::exchange(heading_lines_, 0), kTerminalLines - kLeastLinesOfAnswer);
  if (const std::unique_ptr<RunFindings> run = std::move(findings_)) {
    HarmlessLines lines;
    lay_out_answers(run->finish(), {kTerminalColumns, shows_rows_ ? SIZE_MAX : room, "see --rows"}, lines);
    table_.print(lines.text);
  }
}

}  // namespace barecount
