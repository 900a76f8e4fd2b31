#include "host/read/import/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "host/read/import/spelling.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

constexpr Amount kCeiling = Amount{UINT64_MAX} * kOne;

Amount amount_of(const Reading& reading, std::string_view tool, std::optional<char> mark, bool is_count) {
  const auto refuse = [&](std::string_view problem) {
    return error_at(reading.line,
                    fmt::format("{} for {} {}", excerpt(reading.value), excerpt(reading.event), problem));
  };
  // PAPI and likwid print a counter that went backwards with a sign.
  if (tool != kCsv && reading.value.starts_with('-') && looks_like_number(reading.value.substr(1)))
    return kCeiling;
  const std::optional<Amount> point = parse_amount(reading.value, '.'),
                              comma = parse_amount(reading.value, ',');
  if (!point && !comma) {
    const bool rounded =
        looks_like_number(reading.value) && reading.value.find_first_of("eE") < reading.value.size();
    throw refuse(rounded ? "has lost digits, as in a spreadsheet: save the column as plain whole numbers"
                         : "is not a count: write it as plain digits");
  }
  std::optional<Amount> amount = point ? point : comma;
  if (point && comma && *point != *comma) {
    // perf prints no count with three decimals.
    if (!mark && (tool != kPerf || !is_count)) {
      throw refuse(
          "is ambiguous, since nothing in the file shows its decimal mark: write it without grouping");
    }
    amount = !mark ? std::max(point, comma) : *mark == '.' ? point : comma;
  }
  if (is_count && *amount % kOne != 0) {
    throw refuse("is not a whole number, as a count must be: write each run's count as plain digits");
  }
  return *amount;
}

// A file that ends within an interval would give some events a shorter run than others.
void check_last_interval(const Block& block) {
  const Reading& last = block.readings.back();
  if (last.interval.empty() ||
      (!last.place.empty() && !last.place.starts_with("CPU") && !is_group_place(last.place))) {
    return;  // perf leaves out idle threads.
  }
  const auto rows_of = [&](const Reading& one) {
    return std::ranges::count(block.readings, one.interval, &Reading::interval);
  };
  if (rows_of(last) != rows_of(block.readings.front())) {
    throw error_at(last.line,
                   "the first and the last interval hold different rows: remove the one that was cut");
  }
}

// The decimal mark that the numbers of these blocks show, if they show one and agree.
std::optional<char> decimal_mark(std::span<const Block> blocks) {
  bool point = false, comma = false;
  const auto look_at = [&](std::string_view number) {
    const bool as_point = parse_amount(number, '.').has_value(),
               as_comma = parse_amount(number, ',').has_value();
    point |= as_point && !as_comma;
    comma |= as_comma && !as_point;
  };
  for (const Block& block : blocks) {
    for (const std::string& number : block.other_numbers) look_at(number);
    for (const Reading& reading : block.readings) look_at(reading.value);
  }
  return point == comma ? std::nullopt : std::optional{point ? '.' : ','};
}

void add_figure(Total& total, const Reading& reading, std::string_view tool, std::optional<char> mark) {
  const Spelling spelling = read_spelling(reading.event);
  const bool is_count = reading.unit.empty() && !spelling.is_time && (spelling.is_known || tool != kCsv);
  Amount amount = amount_of(reading, tool, mark, is_count) * (reading.is_negative ? -1 : 1);
  total.unit = reading.unit;
  // With no unit, old versions of perf print a clock in milliseconds with six decimals, and new ones in whole
  // nanoseconds.
  const bool names_unit = reading.event.ends_with("-msecs");
  if (total.unit.empty() && (names_unit || (tool == kPerf && spelling.is_clock()))) {
    const size_t point = reading.value.find_last_of(".,");
    const bool has_decimals = amount % kOne != 0 || (point != kNone && reading.value.size() - point == 7);
    if (!has_decimals && !names_unit) amount /= 1'000'000;
    total.unit = "msec";
  }
  total.amount = std::min(total.amount.value_or(0) + amount, kCeiling);
  ++total.parts;
}

// One run can count an event twice, as perf does for each metric that needs it. Returns each run's best
// reading of each event, with the number of that run within the block.
std::vector<std::pair<const Reading*, size_t>> distinct_readings(const Block& block) {
  std::vector<std::pair<const Reading*, size_t>> kept;
  std::map<std::array<std::string_view, 3>, size_t> latest;  // In this interval, as a place in `kept`.
  size_t first = 0, runs = 0;                                // An interval's first event begins each run.
  const auto key_of = [](const Reading& one) {
    return std::array<std::string_view, 3>{one.event, one.cgroup, one.place};
  };
  const auto rank = [](const Reading& one) { return std::pair{!one.value.starts_with('<'), one.running}; };
  for (const Reading& reading : block.readings) {
    if (reading.event.empty()) throw error_at(reading.line, "this row names no event");
    if (!kept.empty() && kept[first].first->interval != reading.interval) {
      latest.clear();
      first = kept.size();
      runs = 0;
    }
    if (first == kept.size() || key_of(*kept[first].first) == key_of(reading)) ++runs;
    const auto [entry, is_new] = latest.try_emplace(key_of(reading), kept.size());
    const size_t repeat = is_new ? 0 : kept[entry->second].second + 1;
    const Reading* const before = is_new ? nullptr : kept[entry->second].first;
    // With no "# started on", the rows of runs with other events may follow at once, and have other figures.
    const bool is_in_run = before && block.tool == kPerf && repeat >= runs &&
                           (!block.follows_at_once || before->value == reading.value);
    if (is_in_run || (before && block.is_one_run)) {
      if (rank(reading) > rank(*before)) kept[entry->second].first = &reading;
      continue;
    }
    entry->second = kept.size();
    kept.emplace_back(&reading, repeat);
  }
  return kept;
}

// In the order of the file.
std::vector<Total> totals_of(const Block& block, std::optional<char> mark) {
  check_last_interval(block);
  std::vector<Total> totals;
  std::map<std::tuple<std::string_view, std::string_view, size_t>, size_t> places;
  // perf leaves out the noise of an event that had none.
  const bool repeated = std::ranges::any_of(block.readings, &Reading::repeated);
  for (const auto& [reading, repeat] : distinct_readings(block)) {
    const auto [entry, is_new] = places.try_emplace({reading->event, reading->cgroup, repeat}, totals.size());
    if (is_new) totals.push_back({*reading, repeat});
    Total& total = totals[entry->second];
    if (reading->value == kNotSupported) continue;
    total.supported = true;
    total.repeated = repeated;
    // An interval in which the program slept is not counted, yet loses nothing. One with no counter does.
    total.add_doubts(*reading);
    if (reading->value == kUnknownValue) total.value = kUnknownValue;
    if (total.value == kUnknownValue) {
      total.amount.reset();
    } else if (reading->value != kNotCounted) {
      add_figure(total, *reading, block.tool, mark);
    }
  }
  return totals;
}

// --summary repeats the sums of -I's intervals. Only a time or a scaled count may differ from its sum.
bool is_summary(const std::vector<Total>& sums, const std::vector<Total>& totals) {
  return std::equal(sums.begin(), sums.end(), totals.begin(), totals.end(), [](auto& sum, auto& total) {
    return sum.event == total.event && (sum.amount == total.amount || sum.scaled || !sum.unit.empty());
  });
}

}  // namespace

void Total::add_doubts(const Reading& part) {
  scaled |= part.scaled;
  repeated |= part.repeated;
  running = std::min(running, part.running);
  if (!part.caveat.empty()) caveat = part.caveat;
}

void add_unheaded(std::vector<Block>& blocks, Reading reading, bool restarted) {
  const std::string* before = blocks.empty() ? nullptr : &blocks.back().readings.back().interval;
  const bool same_run = before != nullptr && !restarted && before->empty() == reading.interval.empty() &&
                        (before->empty() || plain_decimal(*before) <= plain_decimal(reading.interval));
  if (!same_run) blocks.push_back({.follows_at_once = !restarted});
  blocks.back().readings.push_back(std::move(reading));
}

bool starts_perf_run(std::string_view line) { return line.find("# started on") != kNone; }

// perf prints "PROGRAM: SIGNAL" after a run's intervals and before its totals. A shell that perf started
// prints the signal alone.
void find_perf_signals(const Lines& lines, std::vector<Block>& blocks) {
  std::set<std::string, std::less<>> signals{strsignal(SIGXCPU), strsignal(SIGXFSZ), strsignal(SIGSYS)};
  for (int signal = SIGHUP; signal <= SIGTERM; ++signal) signals.emplace(strsignal(signal));
  std::map<size_t, Block*> by_last_line;
  for (Block& block : blocks) {
    if (block.tool == kPerf) by_last_line[block.readings.back().line] = &block;
  }
  for (size_t number = 1; number <= lines.size() && !by_last_line.empty(); ++number) {
    const std::string text = without_cell_marks(lines[number - 1]);
    const std::string_view line = std::string_view{text}.substr(0, text.find(" (core dumped)"));
    const size_t colon = line.rfind(':');
    const std::string_view signal = trim(line.substr(colon + 1));
    if (!signals.contains(signal)) continue;
    const auto blame = [&](Block& block) {
      const std::string program = block.command.substr(0, block.command.find(' '));
      if (!block.system_wide && (colon == kNone || line.substr(0, colon).ends_with(program)))
        block.failure = fmt::format("a signal ended the program: {}, in line {}", signal, number);
    };
    const auto next = by_last_line.lower_bound(number);
    const Reading* const start = next == by_last_line.end() ? nullptr : next->second->readings.data();
    if (start && (start->interval.empty() || start->line < number)) blame(*next->second);
    if (next == by_last_line.begin() || (start && start->line < number)) continue;
    if (Block& before = *std::prev(next)->second; !start || !before.readings[0].interval.empty())
      blame(before);
  }
}

bool is_single_place(std::string_view word) {
  const size_t dash = word.rfind('-');
  return (word.starts_with("CPU") && is_digits(word.substr(3))) ||
         (dash != kNone && dash > 0 && is_digits(word.substr(dash + 1)));
}

bool is_group_place(std::string_view word) {
  if (!word.starts_with('S') && !word.starts_with('N')) return false;
  while (!word.empty()) {
    const std::string_view part = take_until(word, "-");
    const size_t letters = part.find_first_not_of("SNDCLI");
    if (letters == 0 || letters > 3 || !is_digits(part.substr(letters))) return false;
  }
  return true;
}

void add_up(std::vector<Block>& blocks) {
  const std::optional<char> file_mark = decimal_mark(blocks);
  std::vector<Block> kept;
  for (Block& block : blocks) {
    const std::optional<char> mark = decimal_mark({&block, 1});
    block.totals = totals_of(block, mark ? mark : file_mark);
    const bool ends_intervals = !kept.empty() && !kept.back().readings[0].interval.empty() &&
                                block.readings[0].interval.empty() && block.follows_at_once;
    if (ends_intervals && is_summary(kept.back().totals, block.totals)) kept.pop_back();
    kept.push_back(std::move(block));
  }
  blocks = std::move(kept);
}

// The program's file name. It keeps its folder or its arguments where another of that name has others.
void give_names(std::vector<Block>& blocks, const Path& source, const std::optional<std::string>& benchmark) {
  const auto split = [](const std::string& command) {
    const size_t space = std::min(command.find(' '), command.size());
    return std::pair{Path{command.substr(0, space)}.lexically_normal(), command.substr(space)};
  };
  std::map<std::pair<std::string_view, Path>, std::set<Path>> paths;  // By tool and file name.
  std::map<Path, std::set<std::string>> arguments;
  for (const Block& block : blocks) {
    const auto [path, rest] = split(block.command);
    paths[{block.tool, path.filename()}].insert(path);
    arguments[path.filename()].insert(rest);
  }
  std::set<std::string> names;
  for (Block& block : blocks) {
    const auto [path, rest] = split(block.command);
    const Path file = path.filename();
    if (block.name.empty())
      block.name = (paths[{block.tool, file}].size() > 1 ? path : file).string() +
                   (arguments[file].size() > 1 ? rest : "");
    if (!block.name.empty()) names.insert(block.name);
    if (benchmark || block.name.empty())
      block.name = benchmark.value_or(source == "-" ? "stdin" : source.stem().string());
  }
  if (benchmark && names.size() > 1) {
    throw InputError{fmt::format("--benchmark names one program, but here are {} and {}: split the file",
                                 excerpt(*names.begin()), excerpt(*names.rbegin()))};
  }
}

}  // namespace barecount::import
