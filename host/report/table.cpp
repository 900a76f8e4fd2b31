#include "host/report/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/report/describe.h"
#include "host/system/files.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

constexpr std::array<bool, 9> kIsNumber{false, false, true, true, true, false, false, true, false};

std::string difference(int64_t measured, int64_t expected) {
  int64_t surplus = 0;
  if (__builtin_sub_overflow(measured, expected, &surplus)) return "-";
  return (surplus > 0 ? "+" : "") + grouped(surplus);
}

std::string range(int64_t least, int64_t most) {
  return least == most ? grouped(least) : grouped(least) + " to " + grouped(most);
}

std::string delivered(const Record& doses) {
  std::vector<std::string> parts;
  for (const char* cause : {"interrupts", "faults", "vmexits"}) {
    const std::optional<Record> dose = doses.object(cause);
    const std::vector<int64_t> amounts = dose ? dose->numbers("samples") : std::vector<int64_t>{};
    if (amounts.empty()) continue;
    const auto [least, most] = std::minmax_element(amounts.begin(), amounts.end());
    parts.push_back(fmt::format(
        "{}: {}", cause, dose->text("bound") == "true" ? "at most " + grouped(*most) : range(*least, *most)));
  }
  return joined(parts, ", ");
}

std::string disturbances(const Record& count) {
  const std::vector<Record> samples = count.objects("disturbed");
  if (samples.empty()) return "";
  const int64_t total = count.number("disturbed_total").value_or(std::ssize(samples));
  const auto hit_by = [&](const char* field) {
    return std::any_of(samples.begin(), samples.end(), [&](auto& one) { return one.number(field) > 0; });
  };
  const std::string causes = joined({hit_by("smis") ? "SMI" : "", hit_by("nmis") ? "NMI" : ""}, ", ");
  return fmt::format("{} set aside ({})", counted(total, "disturbed sample"), causes);
}

}  // namespace

std::string subject_of(const Record& count, bool name_core) {
  std::vector<std::string> marks;
  if (count.text("region") != "whole" && !count.has("copies")) marks.push_back(count.text("region"));
  if (count.has("core") && (name_core || count.has("core_type")))
    marks.push_back("core " + count.text("core"));
  if (const std::optional<Record> conditions =
          count.object(count.has("conditions_asked") ? "conditions_asked" : "conditions")) {
    for (const std::string& name : conditions->fields()) marks.push_back(name + '=' + conditions->text(name));
  }
  const std::string list = joined(marks, ", ");
  return count.text("benchmark") + (list.empty() ? "" : " [" + list + "]");
}

void Table::add(const Record& record, const std::string& source) {
  const std::string type = record.type();
  if (type == "effect") return;
  if ((type != "count" && type != "reference") || record.text("benchmark") != benchmark_) flush();
  const bool follows_finding = std::exchange(in_findings_, type == "finding");
  benchmark_ = record.text("benchmark");
  if (type == "count") {
    rows_.push_back(row_for(record, source));
  } else if (type == "program") {
    below_rows_ = describe_program(record);
    program_reason_ = record.text("reason");
  } else if (type == "reference") {
    below_rows_ += describe_reference(record);
  } else if (type == "finding") {
    if (!follows_finding) finish();
    print((follows_finding ? "" : "\nFindings on core " + harmless(record.text("core")) + '\n') +
          describe_finding(record));
  } else if (type == "machine") {
    finish();
    first_core_.clear();
    print((printed_ ? "\n" : "") + describe_machine(record));
  } else if (type == "pmu") {
    print((needs_heading_ ? "" : "\n") + describe_pmu(record));
    needs_heading_ = true;
  } else if (type == "proof") {
    // The model has no clock, so that its cycle counters stand still is no news.
    if (source != "model" || !record.text("event").ends_with("cycles")) print(describe_proof(record));
  }
}

Table::Row Table::row_for(const Record& count, const std::string& source) {
  if (first_core_.empty()) first_core_ = count.text("core");
  std::vector<int64_t> samples = count.numbers("samples");
  std::sort(samples.begin(), samples.end());
  const std::optional<int64_t> expected = count.number("expected");
  std::string measured = "-", surplus = "-", spread;
  if (!samples.empty()) {
    const int64_t median = samples[(samples.size() - 1) / 2];
    measured = grouped(median);
    if (expected) surplus = difference(median, *expected);
    if (samples.front() != samples.back()) spread = "median of " + range(samples.front(), samples.back());
  }
  std::vector<double> amounts = count.decimals("samples");
  if (count.has("unit") && !amounts.empty()) {
    std::sort(amounts.begin(), amounts.end());
    if (samples.size() != amounts.size()) {
      measured = fmt::format("{}", amounts[(amounts.size() - 1) / 2]);
      spread = amounts.front() == amounts.back()
                   ? ""
                   : fmt::format("median of {} to {}", amounts.front(), amounts.back());
    }
    spread = joined({count.text("unit"), spread}, "; ");
  }
  Row row{subject_of(count, count.has("core") && count.text("core") != first_core_),
          count.text("event"),
          expected ? grouped(*expected) : "-",
          measured,
          surplus,
          count.text("status"),
          source,
          grouped(std::ssize(amounts)),
          joined({spread, remarks_on(count)}, "; ")};
  for (std::string& cell : row) cell = harmless(cell);
  return row;
}

std::string Table::remarks_on(const Record& count) {
  std::vector<std::string> remarks;
  if (count.has("per_copy")) {
    remarks.push_back(fmt::format("{} per copy, of {}", count.text("per_copy"),
                                  grouped(count.number("copies").value_or(0))));
  }
  if (const std::optional<Record> doses = count.object("doses"); doses && count.has("raw"))
    remarks.push_back(delivered(*doses));
  if (const std::vector<int64_t> cost = count.numbers("cost_range"); cost.size() == 2) {
    remarks.push_back("includes a cost of " + range(cost[0], cost[1]));
  }
  remarks.push_back(disturbances(count));
  if (count.text("reason") == program_reason_) program_reason_.clear();
  remarks.push_back(joined({footnote(count.text("reason")), footnote(count.text("caveat"))}, " "));
  return joined(remarks, "; ");
}

std::string Table::footnote(const std::string& text) {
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
  if (!rows_.empty() && std::exchange(needs_heading_, false)) {
    text +=
        format({"benchmark", "event", "expected", "measured", "difference", "verdict", "source", "samples"});
  }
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
  printed_ = printed_ || !text.empty();
  write_all(descriptor_, text, "the table");
}

}  // namespace barecount
