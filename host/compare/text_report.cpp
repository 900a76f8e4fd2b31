#include "host/compare/text_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/compare/changes.h"
#include "host/compare/findings.h"
#include "host/compare/many_machines.h"
#include "host/compare/wording.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

constexpr size_t kRowsUnderHeading = 1000;  // So that a table of any length needs no more memory.
constexpr size_t kWidestPadding = 60;

class TextReport {
 public:
  TextReport(const Joined& joined, const Write& write)
      : joined_(joined), has_many_machines_(joined.has_many_machines()), out_{write} {}

  void write() {
    const std::optional<Changes> changes =
        joined_.options.shows_changes() ? std::optional{changes_in(joined_)} : std::nullopt;
    has_many_machines_ ? write_many(changes) : write_few(changes);
    out_.flush();
  }

 private:
  using TableRow = std::vector<std::string>;

  void write_few(const std::optional<Changes>& changes) {
    write_sources();
    if (changes) write(changes->table);
    const ReportTable findings = findings_of(joined_);
    int64_t folded = 0;
    for (const JoinedRow& row : joined_.rows) {
      if (!row.has_partner() || changes) continue;
      const bool folds = !findings.rows.empty() && is_agreeing_evidence(row);
      if (!folds) add_to_table(row);
      folded += folds;
    }
    write_table();
    if (folded != 0) out_.add('\n' + counted(folded, "more row") + " of the studies show no difference.");
    write(findings);
    for (const JoinedRow& row : joined_.rows) {
      for (const Difference& difference : differences_in(row, joined_)) {
        totals_.add(difference);
        if (!changes || has_causes(difference)) write_difference(difference);
      }
    }
    for (const TrapNote& trap : traps_among(joined_, totals_)) notes_.push_back("Note: " + trap.text);
    write_notes();
    bool is_first = true;
    describe_unpartnered(joined_, [&](const std::string& sentence) {
      if (std::exchange(is_first, false)) out_.add("\nNo partner:");
      line("  " + sentence);
    });
    out_.add('\n' + (changes ? changes->describe(joined_.options) : totals_.describe()));
  }

  void write_many(const std::optional<Changes>& changes) {
    const ManyMachines many = compare_machines(joined_);
    out_.add(many.summary);
    if (changes) write(changes->table);
    for (const ReportTable& table : many.tables) write(table);
    first_note_ = many.footnotes.size() + 1;
    notes_ = many.footnotes;
    for (const Difference& difference : many.explained) write_difference(difference);
    for (const TrapNote& trap : many.traps) notes_.push_back("Note: " + trap.text);
    write_notes();
    if (joined_.options.max_change) out_.add('\n' + changes->describe(joined_.options));
  }

  bool is_agreeing_evidence(const JoinedRow& row) const {
    return std::ranges::all_of(row.counts, &LoadedCount::is_dose_point) &&
           std::ranges::all_of(differences_in(row, joined_), &Difference::is_equal);
  }

  // Beside a table of changes, only Linux or a tool against no OS has more to say.
  static bool has_causes(const Difference& difference) {
    return !difference.is_between_builds() && difference.reference().count->machine().is_bare() &&
           !difference.count().machine().is_bare();
  }

  void write(const ReportTable& table) { out_.text += table.text(); }

  void write_notes() {
    if (!notes_.empty()) out_.add("");
    for (const std::string& note : notes_) line(note);
  }

  // With few sources a line is left whole, since it may hold a command to copy.
  void line(const std::string& text) {
    if (!has_many_machines_ || text.size() <= kTextColumns) return out_.add(escape_for_terminal(text));
    out_.add(joined(wrapped(text, kTextColumns - 4), "\n    "));
  }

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
    cells[0] = escape_for_terminal(subject_of(row));
    cells[1] = escape_for_terminal(row.first().event.label);
    cells[2] = expected_in(row);
    for (size_t column = 3; column < cells.size(); column += 2) cells[column] = "-";
    for (const JoinedCell cell : row.cells()) {
      CellText text = describe(cell);
      cells[3 + 2 * cell[0]->column] = escape_for_terminal(text.value);
      cells[4 + 2 * cell[0]->column] = std::move(text.detail);
    }
    if (table_.size() == kRowsUnderHeading) write_table();
  }

  void write_table() {
    if (table_.empty()) return;
    TableRow heading{"benchmark", "event", "expected"};
    for (const SourceColumn& column : joined_.columns)
      heading.insert(heading.end(), {escape_for_terminal(column.label), ""});
    table_.insert(table_.begin(), std::move(heading));
    for (TableRow& row : table_) {
      if (joined_.columns[0].machine->is_expectation) row.erase(row.begin() + 3, row.begin() + 5);
    }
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
    std::set<size_t> numbers;
    for (TrapNote& trap : traps_in(difference, joined_.results)) {
      const auto [entry, is_new] =
          note_numbers_.try_emplace(std::move(trap.text), note_numbers_.size() + first_note_);
      if (is_new) notes_.push_back(fmt::format("[{}] {}", entry->second, entry->first));
      numbers.insert(entry->second);
    }
    if (difference.is_equal() && numbers.empty()) return;
    out_.add("");
    const LoadedCount& first = difference.row->first();
    line(as_string(subject_of(*difference.row), ", ", first.event.label, ": ",
                   describe_sides(difference, joined_)));
    std::string verdict = "  " + describe(difference, difference.median()) + describe_guess(difference);
    for (const size_t number : numbers) verdict += fmt::format(" [{}]", number);
    line(verdict);
    for (const std::string& outlier : describe_outliers(difference)) line("  " + outlier);
  }

  const Joined& joined_;
  bool has_many_machines_;
  BufferedLines out_;
  std::vector<TableRow> table_;
  std::map<std::string, size_t> note_numbers_;
  size_t first_note_ = 1;
  std::vector<std::string> notes_;
  ComparisonTotals totals_;
};

}  // namespace

void write_text(const Joined& joined, const Write& write) { TextReport{joined, write}.write(); }

}  // namespace barecount::compare
