// likwid-perfctr's table of events, drawn or as CSV (-O): EVENT, COUNTER, and a figure for each hardware
// thread.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/read/import/reading.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

// likwid prints some figures as printf's %e, and the Marker API passes all through a file in that form.
constexpr size_t kRoundedDigits = 7;

std::vector<std::string> likwid_cells(std::string_view line, std::string_view separator) {
  line = trim(line);
  if (separator == "|" && line.starts_with('|')) line = trim_end(line.substr(1), ",;\t");
  return split_cells(line, separator);
}

// Of D.DDDDDDe+NN, whose digits a double holds exactly. Text in another form stays as it is.
std::string without_exponent(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return *end != '\0' ? text : fmt::format("{:.{}f}", value, value == std::floor(value) ? 0 : 9);
}

class LikwidParser {
 public:
  explicit LikwidParser(const Lines& lines) : lines_(lines) {}

  void take(size_t index) {
    const std::string_view line = trim(lines_[index]);
    if (line.find_first_not_of("+-|:,; \t") == kNone || take_heading(line, index)) return;
    const std::vector<std::string> cells = likwid_cells(line, separator_);
    const bool is_drawn = separator_ == "|";
    if (places_.empty() || (is_drawn ? !line.starts_with('|') : cells.size() < 3 || is_other_table(cells))) {
      places_.clear();
      return take_title(line);
    }
    if (is_other_table(cells)) return places_.clear();
    if (cells.size() != places_.size() + 2 || (is_drawn && !trim_end(line, ",;\t").ends_with('|')))
      throw cut_row(lines_, index, kLikwid);
    take_row(cells, index);
  }

  void finish(ParsedFile& parsed) {
    if (tables_.empty() && statistics_line_ != 0)
      throw error_at(statistics_line_, "likwid's STAT table holds no counts: give the table above it");
    const bool has_groups =
        std::ranges::any_of(tables_, [](const EventTable& table) { return table.group > 1; });
    for (EventTable& table : tables_) {
      if (table.block.readings.empty())
        throw error_at(table.line, "no counts follow this heading of likwid's");
      // Groups take turns, and likwid does not scale their counts to the whole run.
      if (has_groups)
        table.block.region += as_string(table.block.region.empty() ? "" : ", ", "group ", table.group);
      parsed.blocks.push_back(std::move(table.block));
    }
  }

 private:
  struct EventTable {
    Block block;
    uint64_t group;
    size_t line;
  };

  static bool is_other_table(const std::vector<std::string>& cells) {
    return !cells.empty() && find_choice(name_list("TABLE", "STRUCT", "Metric", "Region Info"), cells[0]);
  }

  // "Group 1: NAME" or "Region NAME, Group 1: NAME"; in CSV, "TABLE,Region NAME,Group 1 Raw,...".
  void take_title(std::string_view line) {
    if (line.starts_with("TABLE")) line = line.substr(std::min(line.find_first_of("RG"), line.size()));
    const size_t at = line.rfind("Group ");
    if (at == kNone || (at != 0 && !line.starts_with("Region "))) return;
    region_ = at == 0
                  ? ""
                  : trim(trim_end(line.substr(0, at), ",; \t\"").substr(std::string_view{"Region"}.size()));
    std::string_view number = line.substr(at + std::string_view{"Group "}.size());
    group_ = parse_digits(take_until(number, ": "), 10).value_or(1);
  }

  bool take_heading(std::string_view line, size_t index) {
    const std::string lower = lower_case(line);
    if (lower.find("event") == kNone || lower.find("counter") == kNone) return false;
    for (const std::string_view separator : {"|", ",", ";", "\t"}) {
      const std::vector<std::string> cells = likwid_cells(lower, separator);
      if (cells.size() < 3 || cells[0] != "event" || cells[1] != "counter") continue;
      places_.clear();
      if (cells[2] == "sum") statistics_line_ = index + 1;
      if (!cells[2].starts_with("hwthread ") && !cells[2].starts_with("core ")) return true;
      if (separator == "|" && !trim_end(line, ",;\t").ends_with('|')) throw cut_row(lines_, index, kLikwid);
      separator_ = separator;
      places_.assign(cells.begin() + 2, cells.end());
      tables_.push_back({{.tool = kLikwid,
                          .region = region_,
                          .other_numbers = {kShowsDecimalPoint},
                          .system_wide = true,
                          .is_one_run = true},
                         group_,
                         index + 1});
      return true;
    }
    return false;
  }

  // A counter may have options, as in PMC0:KERNEL:THRESHOLD=0x2. All but KERNEL make another event of it.
  void take_row(const std::vector<std::string>& cells, size_t index) {
    std::string_view options = cells[1];
    const std::string_view counter = take_until(options, ":");
    if (counter == "TSC" || counter.starts_with("TMP") || counter.starts_with("VTG")) return;  // No counts.
    Reading reading{.line = index + 1,
                    .unit = counter.starts_with("PWR") ? "Joules" : "",
                    .event = cells[0],
                    .rings = Rings::User};
    while (!options.empty()) {
      const std::string_view option = take_until(options, ":");
      if (option.starts_with("KERNEL")) reading.rings = Rings::Both;
      reading.event += wrap_if_nonempty(":", option.starts_with("KERNEL") ? "" : option);
    }
    if (reading.rings == Rings::Both) reading.event += ":uk";
    // An uncore event has a row for each box, as in MBOX0C0 and MBOX1C0, and those add up.
    const std::string_view box =
        counter.substr(0, trim_end(counter, "0123456789").find_last_of("0123456789") + 1);
    for (size_t at = 0; at < places_.size(); ++at) {
      const std::string value = lower_case(cells[at + 2]);
      const bool has_exponent = value.find('e') == kRoundedDigits + 1 && value[1] == '.';
      reading.place = as_string(places_[at], ' ', box);
      reading.value = value == "-"                                       ? kNotCounted
                      : value.ends_with("nan") || value.ends_with("inf") ? kUnknownValue
                                                                         : value;
      if (has_exponent) reading.value = without_exponent(value);
      const std::string& digits = reading.value;
      const bool is_rounded = (has_exponent || !region_.empty()) && is_digits(digits) &&
                              digits.size() > kRoundedDigits &&
                              digits.find_first_not_of('0', kRoundedDigits) == kNone;
      reading.caveat = is_rounded ? "was rounded to seven digits by likwid" : "";
      tables_.back().block.readings.push_back(reading);
    }
  }

  const Lines& lines_;
  std::vector<EventTable> tables_;
  std::vector<std::string> places_;  // Empty outside a table of events.
  std::string_view separator_ = "|";
  std::string region_;
  uint64_t group_ = 1;
  size_t statistics_line_ = 0;
};

}  // namespace

void find_likwid(const Lines& lines, ParsedFile& parsed) {
  LikwidParser parser{lines};
  for (size_t index = 0; index < lines.size(); ++index) parser.take(index);
  parser.finish(parsed);
}

}  // namespace barecount::import
