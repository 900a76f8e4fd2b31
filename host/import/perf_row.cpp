#include "host/import/perf_row.h"

#include <algorithm>
#include <span>

#include "host/import/number.h"
#include "host/import/spelling.h"

namespace barecount::import {
namespace {

using WordSpan = std::span<const std::string_view>;

bool is_unit(std::string_view word) {
  constexpr std::string_view kUnits[] = {"msec",   "ns",  "us", "Joules", "Watts",
                                         "mWatts", "MiB", "MB", "Bytes"};
  return std::find(std::begin(kUnits), std::end(kUnits), word) != std::end(kUnits);
}

bool are_one_space_apart(std::string_view left, std::string_view right) {
  return left.end() + 1 == right.begin() && *left.end() == ' ';
}

// Leaves `words` at what follows the value.
std::optional<std::string> take_value(WordSpan& words) {
  if (words.size() >= 2 && words[0] == "<not") {
    std::string value = "<not " + std::string{words[1]};
    words = words.subspan(2);
    return value;
  }
  if (words.empty() || !looks_like_number(words[0])) return std::nullopt;
  size_t length = 1;
  while (length < words.size() && looks_like_number(words[length]) &&
         are_one_space_apart(words[length - 1], words[length])) {
    ++length;
  }
  std::string value{words[0].begin(), words[length - 1].end()};
  words = words.subspan(length);
  return value;
}

bool take_names(WordSpan names, std::string_view last_of_value, Reading& reading) {
  if (names.size() > 1 && names[0] != "raw" &&
      (is_unit(names[0]) ||
       (are_one_space_apart(last_of_value, names[0]) && !are_one_space_apart(names[0], names[1]) &&
        !read_spelling(names[0]).is_known))) {
    reading.unit = names[0];
    names = names.subspan(1);
  }
  if (names.empty() || looks_like_number(names[0]) || is_unit(names[0])) return false;
  reading.event = names[0];
  names = names.subspan(1);
  if (!names.empty() &&
      (names[0].starts_with('[') || (reading.event == "raw" && names[0].starts_with("0x")))) {
    reading.event += ' ' + std::string{names[0]};
    names = names.subspan(1);
  }
  if (names.size() == 1) reading.cgroup = names[0];
  return names.size() <= 1 && !looks_like_number(reading.cgroup);
}

}  // namespace

bool is_time_stamp(std::string_view word) {
  const size_t point = word.find('.');
  return point != kNone && is_digits(word.substr(0, point)) && word.size() - point == 10 &&
         is_digits(word.substr(point + 1));
}

// (57.11%), [57.11%] until Linux 4.0, or (scaled from 57.11%) until 2.6. A mail may have wrapped it anywhere.
void read_remarks(std::string_view remarks, Reading& reading, Block& block) {
  if (remarks.find("+-") != kNone) reading.repeated = true;
  if (remarks.find("(scaled") != kNone) reading.scaled = true;
  const std::vector<std::string_view> words = split_words(remarks);
  for (size_t index = 0; index < words.size(); ++index) {
    std::string_view word = words[index];
    if (index > 0 && words[index - 1] == "#" && plain_decimal(word)) block.other_numbers.emplace_back(word);
    if (!word.ends_with("%)") && !word.ends_with("%]")) continue;
    if (index > 0 && words[index - 1].ends_with("+-")) continue;
    word = word.substr(0, word.size() - 2).substr(word.find_last_of("([") + 1);
    if (const std::optional<double> share = plain_decimal(word)) {
      reading.running = *share;
      // perf prints a share only if it scaled the count, even when that share rounds to 100.00%.
      reading.scaled = true;
      block.other_numbers.emplace_back(word);
    }
  }
}

std::optional<TextRow> parse_text_row(std::string_view line, size_t number) {
  const std::vector<std::string_view> all = split_words(line);
  const auto remark = std::find_if(all.begin(), all.end(), [](std::string_view word) {
    return word[0] == '#' || word[0] == '(' || (word[0] == '[' && (word.size() == 1 || word.ends_with("%]")));
  });
  TextRow row{{.line = number}, remark == all.end() ? "" : std::string_view{remark->begin(), line.end()}};
  WordSpan words{all.begin(), remark};
  if (words.size() > 2 && is_time_stamp(words[0])) {
    row.reading.interval = words[0];
    words = words.subspan(1);
  }
  if (words.size() > 3 && is_group_place(words[0]) && is_digits(words[1])) {
    row.reading.place = words[0];
    words = words.subspan(2);
  } else if (const auto last = std::find_if(words.begin(), words.end(), is_single_place);
             words.end() - last > 2 && !looks_like_number(words[0])) {
    row.reading.place = {words[0].begin(), last->end()};  // A thread's name may hold spaces.
    words = {last + 1, words.end()};
  }
  const std::optional<std::string> value = take_value(words);
  if (!value || !take_names(words, *(words.data() - 1), row.reading)) return std::nullopt;
  row.reading.value = *value;
  return row;
}

}  // namespace barecount::import
