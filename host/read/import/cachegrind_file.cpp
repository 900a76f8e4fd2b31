// cachegrind.out and callgrind.out, and what cg_annotate and callgrind_annotate print of them. One line names
// the events, and a later one gives their totals in that order.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "host/read/import/reading.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

// Callgrind dumps its counts whenever it is asked to, and can dump each thread's apart.
struct Dump {
  uint64_t part = 1, thread = 0;
  bool is_last = true, is_callgrind = false;
  std::vector<std::string> events{};
  size_t events_line = 0;
};

struct ProfiledRun {
  size_t block = 0;
  std::set<std::string> places{};
  std::set<uint64_t> parts{}, threads{};
  uint64_t last_part = 0;

  // One thread's dump alone says nothing of the others.
  bool is_whole() const {
    return parts.size() == last_part &&
           (threads.size() > 1 ? *threads.rbegin() == threads.size() : threads.contains(0));
  }
};

uint64_t last_number(std::string_view text) {
  return parse_digits(text.substr(text.rfind(' ') + 1), 10).value_or(0);
}

class ProfileParser {
 public:
  ProfileParser(const Lines& lines, ParsedFile& parsed) : lines_(lines), parsed_(parsed) {}

  void take(size_t index) {
    const std::string text = without_cell_marks(lines_[index]);
    std::string_view rest = trim(text);
    if (const size_t end = rest.find("PROGRAM TOTALS"); end != kNone) {
      // Where the summary was pasted alone, only its column headings name the events.
      if (dump_.events.empty()) take_events(std::exchange(line_above_, ""), index);
      return take_totals(rest.substr(0, end), index, false);
    }
    if (rest.find_first_not_of('-') != kNone) line_above_ = rest;
    const std::string_view key = take_until(rest, ":");
    rest = trim(rest);
    dump_.is_callgrind |= key == "Profiled target" || (key == "creator" && rest.starts_with("callgrind"));
    if (key == "cmd" || key == "Command" || key == "Profiled target") take_command(rest);
    if (dump_.is_callgrind) header_.tool = kCallgrind;
    if (key == "pid") process_ = rest;
    if (key == "part") dump_.part = last_number(rest);
    if (key == "thread") dump_.thread = last_number(rest);
    if (key == "Trigger" || rest.starts_with("Trigger:"))
      dump_.is_last = rest.ends_with("Program termination");
    if (key == "events" || key == "Events shown") take_events(rest, index);
    // Callgrind's `summary` may be more than its messages say, and is there for the percentages.
    const bool is_callgrind = header_.tool == kCallgrind;
    if (key == (is_callgrind ? "totals" : "summary")) take_totals(rest, index, is_callgrind);
  }

  void finish() const {
    if (!dump_.events.empty())
      throw error_at(dump_.events_line, "no totals follow these events: was the file cut short?");
  }

 private:
  // callgrind_annotate adds "(PID 7, part 1, thread 2)".
  void take_command(std::string_view command) {
    const size_t end = command.rfind(" (PID ");
    header_.command = command.substr(0, end);
    header_.tool = kCachegrind;
    if (end == kNone) return;
    std::vector<std::string> parts = split_cells(trim_end(command.substr(end), ")"), ",");
    parts.resize(3);
    process_ = parts[0];
    dump_.part = last_number(parts[1]);
    dump_.thread = last_number(parts[2]);
  }

  void take_events(std::string_view names, size_t index) {
    std::vector<std::string> events;
    for (const std::string_view word : split_words(names)) events.emplace_back(trim_end(word, "_"));
    if (std::ranges::count(events, "Ir") == 0) return;
    finish();
    dump_.events = events;
    dump_.events_line = index + 1;
  }

  void take_totals(std::string_view figures, size_t index, bool omits_last_zeros) {
    if (dump_.events.empty()) return;
    const Dump dump = std::exchange(dump_, {});
    std::vector<std::string_view> values = split_words(figures);
    std::erase_if(values,
                  [](std::string_view word) { return word.starts_with('(') || word.ends_with("%)"); });
    std::ranges::replace(values, std::string_view{"."}, std::string_view{"0"});
    if (omits_last_zeros && !values.empty()) values.resize(std::max(values.size(), dump.events.size()), "0");
    if (values.size() != dump.events.size() || digits_follow(lines_, index))
      throw cut_row(lines_, index, header_.tool);

    // The dumps of one process add up. One that comes again is another run's.
    const std::string place = as_string(dump.part, ' ', dump.thread);
    ProfiledRun& run = runs_[process_ + ' ' + header_.command];
    if (run.places.empty() || run.places.contains(place)) {
      run = {parsed_.blocks.size()};
      parsed_.blocks.push_back(header_);
    }
    run.places.insert(place);
    run.parts.insert(dump.part);
    run.threads.insert(dump.thread);
    if (dump.is_last) run.last_part = dump.part;
    Block& block = parsed_.blocks[run.block];
    for (size_t at = 0; at < values.size(); ++at)
      block.readings.push_back(
          {.line = index + 1, .place = place, .value = std::string{values[at]}, .event = dump.events[at]});
    block.region = run.is_whole() ? "" : "part of the run";
  }

  const Lines& lines_;
  ParsedFile& parsed_;
  Block header_{.tool = kCachegrind, .other_numbers = {kShowsDecimalPoint}};
  Dump dump_;
  std::string process_, line_above_;
  std::map<std::string, ProfiledRun> runs_;
};

}  // namespace

void find_cachegrind_file(const Lines& lines, ParsedFile& parsed) {
  ProfileParser parser{lines, parsed};
  for (size_t index = 0; index < lines.size(); ++index) parser.take(index);
  parser.finish();
}

}  // namespace barecount::import
