#include "kernel/core/answer/text_layout.h"

namespace barecount {
namespace {

constexpr size_t kRemarkIndent = 4, kLeastNameColumns = 12, kLeastAnswerLines = 12;
using Line = Text<1400>;

void pad_to(Line& line, size_t column) {
  for (size_t size = line.view().size(); size < column; ++size) put(line, ' ');
}

// The widths that a table's first rows need.
struct Widths final : AnswerSink {
  explicit Widths(size_t most_rows) : rows_left(most_rows) {}

  void sentence(std::string_view /*text*/, Grade /*grade*/) override {}
  void begin_table(std::span<const Column> all) override { columns = all; }
  void row(Texts cells, std::string_view /*remark*/, Grade /*grade*/) override {
    if (rows_left == 0) return;
    --rows_left;
    for (size_t index = 0; index < cells.size(); ++index)
      of_cells[index] = std::max(of_cells[index], cells[index].size());
  }

  // Gives up long headings, then the wide gap, and then room for the longest names, which get their own line.
  void fit(size_t room) {
    if (total() > room) has_short_headings = true;
    if (total() > room) gap = 1;
    if (total() > room) {
      const size_t spare = of_cells[0] - std::min(of_cells[0], kLeastNameColumns);
      of_cells[0] -= std::min(total() - room, spare);
    }
  }

  std::string_view heading(size_t index) const {
    const Column& column = columns[index];
    return has_short_headings && !column.short_heading.empty() ? column.short_heading : column.heading;
  }
  size_t of(size_t index) const { return std::max(of_cells[index], heading(index).size()); }
  size_t total() const {
    size_t sum = 0;
    for (size_t index = 0; index < columns.size(); ++index) sum += of(index) + (index == 0 ? 0 : gap);
    return sum;
  }

  std::span<const Column> columns;
  std::array<size_t, kMostColumns> of_cells{};
  size_t rows_left, gap = 2;
  bool has_short_headings = false;
};

// The lines for the opening sentences with the headings, for the rows, and for the sentences after them.
struct Shares {
  size_t opening = 0, rows = 0, closing = 0;
};

// Prints each part while its share lasts. With no `out` it only finds what each needs.
class Printer final : public AnswerSink {
 public:
  Printer(const Widths& widths, size_t columns, Shares shares, LineSink* out)
      : widths_(widths), columns_(columns), shares_(shares), out_(out) {}

  void sentence(std::string_view text, Grade grade) override {
    size_t& used = has_table_ ? used_.closing : used_.opening;
    end_rows();
    if (!fits(used, has_table_ ? shares_.closing : shares_.opening,
              [&](LineSink* out) { return wrap(text, 0, grade, out); }))
      ++sentences_left_out_;
  }

  void begin_table(std::span<const Column> columns) override {
    std::array<std::string_view, kMostColumns> headings;
    for (size_t index = 0; index < columns.size(); ++index) headings[index] = widths_.heading(index);
    has_table_ = true;
    heading_lines_ = print_row(Texts{headings}.first(columns.size()), "", Grade::Plain, out_);
  }

  void row(Texts cells, std::string_view remark, Grade grade) override {
    if (rows_left_out_ != 0 ||
        !fits(used_.rows, shares_.rows, [&](LineSink* out) { return print_row(cells, remark, grade, out); }))
      ++rows_left_out_;
  }

  void print(const Answer& answer, std::string_view where) {
    where_ = where;
    if (out_) out_->line("", Grade::Plain, 0);
    title_lines_ = 1 + wrap(answer.title(), 0, Grade::Title, out_);
    answer.tell(*this);
    end_rows();
    if (sentences_left_out_ != 0)
      wrap(Line::of("and ", sentences_left_out_,
                    sentences_left_out_ == 1 ? " more note: " : " more notes: ", where_),
           0, Grade::Plain, out_);
  }

  Shares used() const { return used_; }
  size_t fixed_lines() const { return title_lines_ + heading_lines_; }

 private:
  bool fits(size_t& used, size_t share, auto print_to) const {
    const size_t lines = print_to(nullptr);
    if (lines > share - used) return false;
    if (out_) print_to(out_);
    used += lines;
    return true;
  }

  void end_rows() {
    if (const size_t rows = std::exchange(rows_left_out_, 0); rows != 0)
      wrap(Line::of("and ", Grouped{static_cast<int64_t>(rows)}, " more: ", where_), 0, Grade::Plain, out_);
  }

  // These return the number of lines.
  size_t wrap(std::string_view text, size_t indent, Grade grade, LineSink* out) const {
    size_t lines = 0;
    for (; !text.empty(); ++lines) {
      const std::string_view words = take_wrapped(text, columns_ - indent);
      if (!out) continue;
      Line line;
      pad_to(line, indent);
      put(line, words);
      out->line(line, grade, 0);
    }
    return lines;
  }

  size_t print_row(Texts cells, std::string_view remark, Grade grade, LineSink* out) const {
    size_t lines = 0, start = 0, last_start = 0;
    Line line;
    for (size_t index = 0; index < cells.size(); ++index) {
      const std::string_view cell = cells[index];
      const size_t width = widths_.of(index);
      if (index == 0 && cell.size() > width) {
        lines += wrap(cell, 0, Grade::Plain, out);
      } else {
        last_start = start + (widths_.columns[index].is_number ? width - std::min(width, cell.size()) : 0);
        pad_to(line, std::max(last_start, line.view().size() + (index == 0 ? 0 : 1)));
        put(line, cell);
      }
      start += width + widths_.gap;
    }
    // With no last cell the remark is that cell, and wraps in its column.
    const bool is_cell = cells.back().empty() && last_start < columns_ / 2;
    const std::string_view joint = is_cell ? "" : widths_.columns.back().is_number ? "  " : "; ";
    if (is_cell) {
      put(line, take_wrapped(remark, columns_ - last_start));
    } else if (!remark.empty() && line.view().size() + joint.size() + remark.size() <= columns_) {
      barecount::print(line, joint, std::exchange(remark, {}));
    }
    if (const std::string_view text = trim_end(line); text.size() > columns_) {
      lines += wrap(text, 0, grade, out);
    } else {
      if (out) out->line(text, grade, std::min(last_start, text.size()));
      ++lines;
    }
    return lines + wrap(remark, is_cell ? last_start : kRemarkIndent, is_cell ? grade : Grade::Plain, out);
  }

  const Widths& widths_;
  size_t columns_;
  Shares shares_, used_;
  LineSink* out_;
  std::string_view where_;
  size_t title_lines_ = 0, heading_lines_ = 0, rows_left_out_ = 0, sentences_left_out_ = 0;
  bool has_table_ = false;
};

// Rows come before notes, but for a third of the room, since a note may be what keeps a row honest.
Shares share_out(Shares needed, size_t room) {
  if (needed.opening + needed.rows + needed.closing <= room) return needed;
  const auto take = [&](size_t wanted) { return std::exchange(room, room - std::min(room, wanted)) - room; };
  take(1);  // For "and N more notes".
  Shares shares;
  shares.opening = take(std::min(needed.opening, needed.rows == 0 ? room : room / 3));
  shares.closing = take(std::min(needed.closing, room / 3));
  if (needed.rows > room) take(1);  // For "and N more".
  shares.rows = take(needed.rows);
  shares.closing += room;
  return shares;
}

void lay_out(const Answer& answer, TextSize size, LineSink& out) {
  Widths widths{size.lines};
  answer.tell(widths);
  widths.fit(size.columns);
  Printer trial{widths, size.columns, {SIZE_MAX, SIZE_MAX, SIZE_MAX}, nullptr};
  trial.print(answer, size.where);
  const Shares shares = share_out(trial.used(), size.lines - std::min(size.lines, trial.fixed_lines()));
  Printer{widths, size.columns, shares, &out}.print(answer, size.where);
}

}  // namespace

void lay_out_answers(const Findings& findings, TextSize size, LineSink& out) {
  if (!findings.is_whole()) {
    out.line("", Grade::Plain, 0);
    return out.line(Line::of("The findings are too many to sum up here: ", size.where, '.'), Grade::Fair, 0);
  }
  for (const Question question : kEvery<Question>) {
    size_t answers = 0;
    for_each_answer(findings, question, [&](const Answer&) { ++answers; });
    const size_t shown = std::min(answers, std::max<size_t>(size.lines / kLeastAnswerLines, 1));
    size_t place = 0;
    for_each_answer(findings, question, [&](const Answer& answer) {
      const size_t lines = (size.lines - (shown < answers ? 1 : 0)) / shown;
      if (++place <= shown) lay_out(answer, {size.columns, lines, size.where}, out);
    });
    if (shown < answers)
      out.line(Line::of("and ", answers - shown, " more, of cores that differ: ", size.where), Grade::Plain,
               0);
  }
}

}  // namespace barecount
