#include "host/compare/text_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/compare/wording.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

constexpr size_t kRowsUnderHeading = 1000;  // So that a table of any length needs no more memory.
constexpr size_t kWidestPadding = 60;

class TextReport {
 public:
  TextReport(const Joined& joined, const Write& write) : joined_(joined), out_{write} {}

  void write() {
    write_sources();
    for (const JoinedRow& row : joined_.rows) {
      if (row.has_partner()) add_to_table(row);
    }
    write_table();
    for (const JoinedRow& row : joined_.rows) {
      for (const Difference& difference : differences_in(row, joined_)) write_difference(difference);
    }
    for (const TrapNote& trap : traps_among(joined_, totals_)) notes_ += "\nNote: " + harmless(trap.text);
    if (!notes_.empty()) out_.add(notes_);
    bool is_first = true;
    describe_unpartnered(joined_, [&](const std::string& sentence) {
      if (std::exchange(is_first, false)) out_.add("\nNo partner:");
      line("  " + sentence);
    });
    out_.add('\n' + totals_.describe());
    out_.flush();
  }

 private:
  using TableRow = std::vector<std::string>;

  void line(const std::string& text) { out_.add(harmless(text)); }

  void write_sources() {
    size_t width = 0;
    for (const SourceColumn& column : joined_.columns) width = std::max(width, column.label.size());
    for (const SourceColumn& column : joined_.columns) {
      line(fmt::format("{:<9} {:<{}}  {}", &column == joined_.columns.data() ? "Baseline:" : "Compared:",
                       column.label, width, describe(column, joined_.results)));
    }
  }

  void add_to_table(const JoinedRow& row) {
    TableRow& cells = table_.emplace_back(3 + 2 * joined_.columns.size());
    cells[0] = harmless(subject_of(row.first()));
    cells[1] = harmless(row.first().event.label);
    cells[2] = expected_in(row);
    for (size_t column = 3; column < cells.size(); column += 2) cells[column] = "-";
    for (const JoinedCell cell : row.cells()) {
      CellText text = describe(cell);
      cells[3 + 2 * cell[0]->column] = harmless(text.value);
      cells[4 + 2 * cell[0]->column] = std::move(text.detail);
    }
    if (table_.size() == kRowsUnderHeading) write_table();
  }

  void write_table() {
    if (table_.empty()) return;
    TableRow heading{"benchmark", "event", "expected"};
    for (const SourceColumn& column : joined_.columns)
      heading.insert(heading.end(), {harmless(column.label), ""});
    table_.insert(table_.begin(), std::move(heading));
    std::vector<size_t> widths(table_[0].size());
    for (const TableRow& row : table_) {
      for (size_t at = 0; at < row.size(); ++at)
        widths[at] = std::max(widths[at], std::min(row[at].size(), kWidestPadding));
    }
    out_.add("");
    std::string text;
    for (const TableRow& row : table_) {
      text.clear();
      for (size_t at = 0; at < row.size(); ++at) {
        const bool is_number = at == 2 || (at > 2 && at % 2 == 1);
        const size_t padding = widths[at] - std::min(widths[at], row[at].size());
        text.append(is_number ? padding : 0, ' ').append(row[at]);
        text.append((is_number ? 0 : padding) + (is_number && at > 2 ? 1 : 2), ' ');
      }
      out_.add(std::string_view{text}.substr(0, text.find_last_not_of(' ') + 1));
    }
    table_.clear();
  }

  void write_difference(const Difference& difference) {
    totals_.add(difference);
    std::set<size_t> numbers;
    for (TrapNote& trap : traps_in(difference, joined_.results)) {
      const auto [entry, is_new] = note_numbers_.try_emplace(std::move(trap.text), note_numbers_.size() + 1);
      if (is_new) notes_ += fmt::format("\n[{}] {}", entry->second, harmless(entry->first));
      numbers.insert(entry->second);
    }
    if (difference.is_equal() && numbers.empty()) return;
    out_.add("");
    const LoadedCount& first = difference.row->first();
    line(as_string(subject_of(first), ", ", first.event.label, ": ", describe_sides(difference, joined_)));
    std::string verdict = "  " + describe(difference, difference.median()) + describe_guess(difference);
    for (const size_t number : numbers) verdict += fmt::format(" [{}]", number);
    line(verdict);
    for (const std::string& outlier : describe_outliers(difference)) line("  " + outlier);
  }

  const Joined& joined_;
  BufferedLines out_;
  std::vector<TableRow> table_;
  std::map<std::string, size_t> note_numbers_;
  std::string notes_;
  ComparisonTotals totals_;
};

}  // namespace

void write_text(const Joined& joined, const Write& write) { TextReport{joined, write}.write(); }

}  // namespace barecount::compare
