// perf stat -x: [TIME] [PLACE [CPUS]] VALUE UNIT EVENT [CGROUP] [NOISE%] RUN-TIME SHARE [METRIC UNIT].
// Early versions end after EVENT, and the earliest have no UNIT. perf quotes nothing, so the separator may
// also stand inside an event's name or a number.
#include <algorithm>
#include <utility>

#include "host/read/import/reading.h"
#include "host/read/import/spelling.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

bool is_value(std::string_view cell) { return looks_like_number(cell) || cell.starts_with("<not"); }

struct CsvRow {
  Reading reading;
  std::string share{};  // Empty in early versions.
};

class CsvRowParser {
 public:
  CsvRowParser(std::string_view line, std::string_view separator)
      : separator_(separator), cells_(split_cells(trim(line), separator)) {}

  std::optional<CsvRow> parse(size_t number) {
    CsvRow row{{.line = number}};
    Reading& reading = row.reading;
    take_position(row);
    if (!is_value(peek())) return std::nullopt;
    reading.value = take();
    if (reading.value == "<not") reading.value += ' ' + take();
    if (separator_ == "," && is_digits(peek()) && !peek(1).empty()) reading.value += ',' + take();
    if (peek().empty() || (!peek(1).empty() && !is_figure(peek(1)) && !read_spelling(peek()).is_known &&
                           peek().find('/') == kNone)) {
      reading.unit = take();
    }
    if (!take_event(reading)) return std::nullopt;
    if (!is_figure(peek())) reading.cgroup = take();
    if (separator_ == "," && is_digits(peek()) && peek(1).ends_with('%')) take();
    if (peek().ends_with('%')) reading.repeated = !take().empty();
    if (at_ >= cells_.size()) return row;
    if (!is_run_time(take()) || !plain_decimal(peek())) return std::nullopt;
    row.share = take();
    if (separator_ == "," && is_digits(row.share) && peek().size() == 2 && is_digits(peek()) &&
        (peek(1).empty() || is_figure(peek(1)))) {
      row.share += ',' + take();
    }
    if (peek().ends_with('%') && is_figure(peek())) reading.repeated = true;
    // More than a metric and its unit is another row on the same line.
    if (separator_ != " " && at_ + 4 < cells_.size()) return std::nullopt;
    reading.running = *plain_decimal(row.share);
    reading.scaled = reading.running < 100;
    return reading.running <= 100 ? std::optional{row} : std::nullopt;
  }

 private:
  static bool is_figure(std::string_view cell) {
    return looks_like_number(cell.substr(0, cell.size() - (cell.ends_with('%') ? 1 : 0)));
  }

  static bool is_run_time(std::string_view cell) {
    return looks_like_number(cell) &&
           (cell.size() < 4 || cell.substr(cell.size() - 3).find_first_of(".,") != 0);
  }

  std::string_view peek(size_t ahead = 0) const {
    return at_ + ahead < cells_.size() ? std::string_view{cells_[at_ + ahead]} : "";
  }
  std::string take() { return at_++ < cells_.size() ? cells_[at_ - 1] : ""; }

  void take_position(CsvRow& row) {
    while (at_ < cells_.size() && peek().empty()) take();
    const bool more = is_value(peek(1)) || is_single_place(peek(1)) || is_group_place(peek(1));
    if (peek() == "summary") {
      take();
    } else if (more && peek().find_first_of(".,") != kNone && plain_decimal(peek())) {
      row.reading.interval = take();
    }
    if (is_group_place(peek()) && is_digits(peek(1))) {
      row.reading.place = take();
      take();
    } else if (is_single_place(peek())) {
      row.reading.place = take();
    }
  }

  bool take_event(Reading& reading) {
    std::string& event = reading.event = take();
    const auto is_open = [&] {
      if (separator_ == ":") return !peek().empty() && !is_figure(peek());
      return std::count(event.begin(), event.end(), '/') == 1 || (event == "raw" && separator_ == " ");
    };
    for (int parts = 0; parts < 32 && at_ < cells_.size() && is_open(); ++parts) {
      // A spreadsheet splits cpu/event=1,umask=2/ at its comma, and may save it with another separator.
      event += (separator_ == ":" || event == "raw" ? std::string{separator_} : ",") + take();
    }
    return !event.empty() && !is_value(event) && !event.starts_with('%') && reading.unit != "%";  // A metric.
  }

  std::string_view separator_;
  std::vector<std::string> cells_;
  size_t at_ = 0;
};

// The usual separators, and whatever follows the line's first number.
std::vector<std::string_view> separators_in(std::string_view line) {
  std::vector<std::string_view> separators;
  for (const std::string_view usual : {"\t", ";", "|", ",", ":", " "}) {
    if (line.find(usual) != kNone) separators.push_back(usual);
  }
  const size_t start = line.find_first_not_of("0123456789., ");
  if (start != kNone && std::string_view{"@#~!^&*+=$"}.find(line[start]) != kNone) {
    separators.push_back(line.substr(start, 1));
  }
  return separators;
}

std::optional<CsvRow> parse_line(std::string_view line, size_t number, std::string_view& usual_separator) {
  std::optional<CsvRow> early;
  std::vector<std::string_view> separators = separators_in(line);
  if (!usual_separator.empty()) separators.insert(separators.begin(), usual_separator);
  for (const std::string_view separator : separators) {
    std::optional<CsvRow> row = CsvRowParser{line, separator}.parse(number);
    if (row && !row->share.empty()) {
      usual_separator = separator;
      return row;
    }
    if (row && !early && row->reading.cgroup.empty() && separator != " " && separator != ":")
      early = std::move(row);
  }
  return early;
}

// One cell is a known event, and another a figure.
bool looks_like_row(std::string_view line) {
  const auto is_event = [](const std::string& cell) { return read_spelling(cell).is_known; };
  for (const std::string_view separator : separators_in(line)) {
    if (separator == " " || separator == ":") continue;
    const std::vector<std::string> cells = split_cells(line, separator);
    if (std::ranges::any_of(cells, is_value) && std::any_of(cells.begin() + 1, cells.end(), is_event))
      return true;
  }
  return false;
}

}  // namespace

void find_perf_csv(const Lines& lines, RecognizeBy by, ParsedFile& parsed) {
  std::vector<Block> blocks;
  std::string_view separator;
  bool restarted = false, has_known_event = false;
  std::vector<size_t> other_lines;
  for (size_t index = 0; index < lines.size(); ++index) {
    restarted |= starts_perf_run(lines[index]);
    if (lines[index].find_first_of("0123456789<") == kNone) continue;
    std::optional<CsvRow> row = parse_line(lines[index], index + 1, separator);
    if (!row || (row->share.empty() && by == RecognizeBy::Layout)) {
      other_lines.push_back(index);
      continue;
    }
    // Any program's output may have six numbers and words between spaces. perf's share has two decimals.
    if (separator == " " && row->share.rfind('.') + 3 != row->share.size() &&
        row->share.rfind(',') + 3 != row->share.size()) {
      continue;
    }
    has_known_event |= read_spelling(row->reading.event).is_known;
    add_unheaded(blocks, std::move(row->reading), std::exchange(restarted, false));
    if (blocks.back().other_numbers.empty()) blocks.back().other_numbers.push_back(row->share);
  }
  if (blocks.empty() || (by == RecognizeBy::EventNames && !has_known_event)) return;
  for (const size_t index : other_lines) {
    if (!looks_like_row(lines[index])) continue;
    throw cut_row(lines, index, "perf stat -x");
  }
  std::move(blocks.begin(), blocks.end(), std::back_inserter(parsed.blocks));
}

}  // namespace barecount::import
