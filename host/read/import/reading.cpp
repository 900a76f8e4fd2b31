#include "host/read/import/reading.h"

#include <fmt/core.h>

#include <algorithm>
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

// With no unit, old versions of perf print a clock in milliseconds with six decimals, and new ones in whole
// nanoseconds.
void settle_clock_unit(const Reading& reading, Amount& amount, std::string& unit) {
  const size_t mark = reading.value.find_last_of(".,");
  const bool has_decimals = amount % kOne != 0 || (mark != kNone && reading.value.size() - mark == 7);
  if (!has_decimals && !reading.event.ends_with("-msecs")) amount /= 1'000'000;
  unit = "msec";
}

// In the order of the file.
std::vector<Total> totals_of(const Block& block, std::optional<char> mark) {
  using View = std::string_view;
  check_last_interval(block);
  std::vector<Total> totals;
  std::map<std::tuple<View, View, size_t>, size_t> places;  // By event, cgroup and repeat.
  std::map<std::tuple<View, View, View>, size_t> seen;      // In this interval: by event, cgroup and place.
  View interval;
  // perf leaves out the noise of an event that had none.
  const bool repeated = std::ranges::any_of(block.readings, &Reading::repeated);
  for (const Reading& reading : block.readings) {
    if (reading.event.empty()) throw error_at(reading.line, "this row names no event");
    if (std::exchange(interval, reading.interval) != reading.interval) seen.clear();
    const size_t repeat = seen[{reading.event, reading.cgroup, reading.place}]++;
    const auto [entry, is_new] = places.try_emplace({reading.event, reading.cgroup, repeat}, totals.size());
    if (is_new)
      totals.push_back({reading.event, reading.cgroup, reading.unit, repeat, reading.line, reading.rings});
    Total& total = totals[entry->second];
    if (reading.value == kNotSupported) continue;
    total.supported = true;
    total.repeated = repeated;
    total.has_failed |= reading.has_failed;
    // An interval in which the program slept is not counted, yet loses nothing. One with no counter does.
    total.scaled |= reading.scaled;
    total.running = std::min(total.running, reading.running);
    if (reading.value == kNotCounted) continue;
    if (!reading.caveat.empty()) total.caveat = reading.caveat;
    const Spelling spelling = read_spelling(reading.event);
    const bool is_count =
        reading.unit.empty() && !spelling.is_time && (spelling.is_known || block.tool != kCsv);
    Amount amount = amount_of(reading, block.tool, mark, is_count);
    if (reading.is_negative) amount = -amount;
    total.unit = reading.unit;
    if (total.unit.empty() && (block.tool == kPerf ? spelling.is_clock() : reading.event.ends_with("-msecs")))
      settle_clock_unit(reading, amount, total.unit);
    total.amount = std::min(total.amount.value_or(0) + amount, kCeiling);
    ++total.parts;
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

void add_unheaded(std::vector<Block>& blocks, Reading reading, bool restarted) {
  const std::string* before = blocks.empty() ? nullptr : &blocks.back().readings.back().interval;
  const bool same_run = before != nullptr && !restarted && before->empty() == reading.interval.empty() &&
                        (before->empty() || plain_decimal(*before) <= plain_decimal(reading.interval));
  if (!same_run) blocks.push_back({.follows_at_once = !restarted});
  blocks.back().readings.push_back(std::move(reading));
}

bool starts_perf_run(std::string_view line) { return line.find("# started on") != kNone; }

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

std::vector<Invocation> invocations_in(const std::vector<Block>& blocks) {
  const std::optional<char> file_mark = decimal_mark(blocks);
  std::vector<Invocation> all;
  bool after_intervals = false;
  for (const Block& block : blocks) {
    const std::optional<char> mark = decimal_mark({&block, 1});
    Invocation next{block.tool,
                    block.command,
                    block.name,
                    block.system_wide,
                    totals_of(block, mark ? mark : file_mark),
                    block.region,
                    block.is_from_model};
    const bool has_intervals = !block.readings[0].interval.empty();
    if (after_intervals && !has_intervals && block.follows_at_once &&
        is_summary(all.back().totals, next.totals)) {
      all.pop_back();
    }
    all.push_back(std::move(next));
    after_intervals = has_intervals;
  }
  return all;
}

// The program's file name, or the whole command where that would not tell two commands apart.
void give_names(std::vector<Invocation>& all, const Path& source,
                const std::optional<std::string>& benchmark) {
  const auto program_of = [](std::string_view command) {
    return Path{take_until(command, " ")}.filename().string();
  };
  const auto arguments_of = [](const std::string& command) {
    return command.substr(std::min(command.find(' '), command.size()));
  };
  std::map<std::string, std::set<std::string>> arguments;
  std::set<std::string> subjects;
  for (const Invocation& each : all) {
    const std::string rest = arguments_of(each.command);
    arguments[program_of(each.command)].insert(rest);
    if (!(each.name + each.command).empty()) subjects.insert(each.name + program_of(each.command) + rest);
  }
  if (benchmark && subjects.size() > 1) {
    throw InputError{fmt::format("--benchmark names one program, but here are {} and {}: split the file",
                                 excerpt(*subjects.begin()), excerpt(*subjects.rbegin()))};
  }
  for (Invocation& each : all) {
    const std::string program = program_of(each.command);
    if (benchmark) each.name = *benchmark;
    if (each.name.empty())
      each.name = program + (arguments[program].size() > 1 ? arguments_of(each.command) : "");
    if (each.name.empty()) each.name = source == "-" ? "stdin" : source.stem().string();
  }
}

}  // namespace barecount::import
