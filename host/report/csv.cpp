#include "host/report/csv.h"

#include "host/records/subject.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

// A spreadsheet takes what starts with anything but a letter for a formula, a number or a date, unless an
// apostrophe goes first.
std::string text_cell(std::string_view text) {
  if (text.empty()) return "";
  std::string cell = std::isalpha(static_cast<unsigned char>(text[0])) != 0 ? "\"" : "\"'";
  for (const char letter : escape_for_terminal(text)) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace

std::string csv_rows(const CountRecord& count, std::string_view source, size_t run_number) {
  static constexpr Figures kNone;
  const Figures& figures = count.figures() ? *count.figures() : kNone;
  const std::string before = text_cell(Subject::of(count, count.core.number > 0U).text() +
                                       (run_number > 1 ? as_string(" #", run_number) : "")) +
                             ',' + text_cell(count.event.label) + ',';
  const std::string after =
      as_string(',', count.refusal() ? name_of(count.refusal()->kind) : name_of(figures.verdict), ',',
                text_cell(source), ',', text_cell(count.swept), ',',
                figures.copies ? std::to_string(*figures.copies) : "", '\n');
  std::string rows;
  size_t number = 0;
  const auto add = [&](const auto& value) {
    rows += as_string(before, value, ',', text_cell(count.unit), ',', ++number, after);
  };
  for (const int64_t sample : figures.samples) add(sample);
  for (const Decimal& sample : figures.decimal_samples) add(sample.digits);
  return rows.empty() ? before + ",," + after : rows;
}

}  // namespace barecount
