// cachegrind.out and callgrind.out, and what cg_annotate and callgrind_annotate print of them. One line names
// the events, and a later one gives their totals in that order.
#include <algorithm>
#include <utility>

#include "host/read/import/reading.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

constexpr std::string_view kAnnotatedTotals = "PROGRAM TOTALS";

class ProfileParser {
 public:
  ProfileParser(const Lines& lines, ParsedFile& parsed) : lines_(lines), parsed_(parsed) {}

  void take(size_t index) {
    const std::string text = without_cell_marks(lines_[index]);
    std::string_view rest = trim(text);
    if (const size_t end = rest.find(kAnnotatedTotals); end != kNone)
      return take_totals(rest.substr(0, end), index, false);
    const std::string_view key = take_until(rest, ":");
    rest = trim(rest);
    if (key == "creator" && rest.starts_with("callgrind")) block_.tool = kCallgrind;
    if (key == "cmd" || key == "Command") block_.command = rest;
    if (key == "Profiled target") {
      block_.tool = kCallgrind;
      block_.command = rest.substr(0, rest.rfind(" (PID "));
      is_partial_ |= !rest.ends_with(", part 1)") && rest.find(" (PID ") != kNone;
    }
    // Callgrind can write a file for each thread, and one whenever it is asked to.
    const std::string_view trigger = key == "Trigger" || rest.starts_with("Trigger:") ? rest : "";
    is_partial_ |= (key == "part" && rest != "1") || key == "thread" ||
                   (!trigger.empty() && !trigger.ends_with("Program termination"));
    if (key == "events" || key == "Events shown") take_events(rest, index);
    // Callgrind's `summary` may be more than its messages say, and is there for the percentages.
    if (key == (block_.tool == kCallgrind ? "totals" : "summary"))
      take_totals(rest, index, block_.tool == kCallgrind);
  }

  void finish() const {
    if (!events_.empty())
      throw error_at(events_line_, "no totals follow these events: was the file cut short?");
  }

 private:
  void take_events(std::string_view names, size_t index) {
    const std::vector<std::string_view> words = split_words(names);
    if (std::ranges::count(words, "Ir") == 0) return;
    finish();
    events_.assign(words.begin(), words.end());
    events_line_ = index + 1;
  }

  void take_totals(std::string_view figures, size_t index, bool omits_last_zeros) {
    if (events_.empty()) return;
    std::vector<std::string_view> values = split_words(figures);
    std::erase_if(values,
                  [](std::string_view word) { return word.starts_with('(') || word.ends_with("%)"); });
    std::ranges::replace(values, std::string_view{"."}, std::string_view{"0"});
    if (omits_last_zeros && !values.empty()) values.resize(std::max(values.size(), events_.size()), "0");
    if (values.size() != events_.size() || digits_follow(lines_, index))
      throw cut_row(lines_, index, block_.tool);
    for (size_t at = 0; at < values.size(); ++at)
      block_.readings.push_back({.line = index + 1, .value = std::string{values[at]}, .event = events_[at]});
    if (std::exchange(is_partial_, false)) block_.region = "part of the run";
    block_.other_numbers = {kShowsDecimalPoint};
    parsed_.blocks.push_back(std::exchange(block_, {.tool = kCachegrind}));
    events_.clear();
  }

  const Lines& lines_;
  ParsedFile& parsed_;
  Block block_{.tool = kCachegrind};
  std::vector<std::string> events_;
  size_t events_line_ = 0;
  bool is_partial_ = false;
};

}  // namespace

void find_cachegrind_file(const Lines& lines, ParsedFile& parsed) {
  ProfileParser parser{lines, parsed};
  for (size_t index = 0; index < lines.size(); ++index) parser.take(index);
  parser.finish();
}

}  // namespace barecount::import
