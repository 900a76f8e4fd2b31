// perf stat's default output: its rows, and where they start and end among other text.
#include <algorithm>
#include <span>
#include <utility>

#include "host/read/import/reading.h"
#include "host/read/import/spelling.h"
#include "kernel/core/base/text.h"

namespace barecount::import {
namespace {

constexpr std::string_view kHeading = "performance counter stats for";

// [TIME] [PLACE [CPUS]] VALUE [UNIT] EVENT [(UNIT)] [CGROUP] [# METRIC] [(NOISE)] [(SHARE%)]
struct TextRow {
  Reading reading;
  std::string_view remarks;  // From the metric on.
};

using WordSpan = std::span<const std::string_view>;

bool is_unit(std::string_view word) {
  return std::ranges::count(name_list("msec", "ns", "us", "Joules", "Watts", "mWatts", "MiB", "MB", "Bytes"),
                            word) != 0;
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
  std::vector<std::string_view> all = split_words(line);
  const bool has_unit_after_name = std::erase(all, "(msec)") != 0;  // Linux 3.13 to 4.18.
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
  if (has_unit_after_name) row.reading.unit = "msec";
  return row;
}

// "12.4 %  frontend_bound", which perf works out from the counts.
bool is_metric(WordSpan words) { return words.size() > 2 && looks_like_number(words[0]) && words[1] == "%"; }

bool ends_like_a_sentence(std::string_view line) {
  return std::string_view{".?!:"}.find(line.back()) != kNone && line.find('#') == kNone;
}

// Those that are no figure, event or unit.
size_t plain_words_in(WordSpan words) {
  return static_cast<size_t>(std::ranges::count_if(words, [](std::string_view word) {
    return std::isalpha(static_cast<unsigned char>(word[0])) && !is_unit(word) &&
           !read_spelling(word).is_known;
  }));
}

class TextParser {
 public:
  TextParser(const Lines& lines, RecognizeBy by, ParsedFile& parsed)
      : lines_(lines), by_(by), parsed_(parsed) {}

  void take(std::string line, size_t number) {
    const std::string lower = lower_case(line);
    if (const size_t at = lower.find(kHeading); at != kNone) return take_heading(line, at, number);
    if (starts_perf_run(line)) restarted_ = true;
    if (line.ends_with(" events") && line.find("counts ") != kNone) in_intervals_ = true;
    if (heading_ != 0 && has_margin(line)) line.erase(0, margin_.size());
    if (lower.find("time elapsed") != kNone) return take_end(line);
    if (trim(line).empty()) return;
    follows_blank_ = number > std::exchange(last_text_, number) + 1;
    const bool is_fence = trim(line).starts_with("```") || trim(line).starts_with("~~~");
    if (is_fence && last_row_ != 0) return end_block();
    const bool holds_metric = is_metric(split_words(line));
    if (holds_metric && !parsed_.unclear)
      parsed_.unclear = error_at(number, "perf's metrics, and no counts: give the rows of their events too");
    std::optional<TextRow> row = holds_metric ? std::nullopt : parse_text_row(line, number);
    if (heading_ != 0) return take_headed(line, number, row);
    if (row && is_wanted(row->reading)) {
      in_intervals_ = !row->reading.interval.empty();
      add_unheaded(blocks_, std::move(row->reading), std::exchange(restarted_, false));
      read_remarks(row->remarks, blocks_.back().readings.back(), blocks_.back());
      last_row_ = number;
      return;
    }
    if (row && read_spelling(row->reading.event).is_known && row->reading.cgroup.empty()) {
      parsed_.stray_lines.push_back(number);
    }
    const std::vector<std::string_view> words = split_words(line);
    if (in_intervals_ && is_time_stamp(words[0]) && (words.size() == 1 || words[1] != "#")) {
      throw cut_row(lines_, number - 1, kPerf);
    }
    if (last_row_ != 0) continue_row(line, number);
  }

  void finish() {
    end_block();
    std::move(blocks_.begin(), blocks_.end(), std::back_inserter(parsed_.blocks));
  }

 private:
  bool is_wanted(const Reading& reading) const {
    if (!reading.interval.empty()) return true;
    if (by_ == RecognizeBy::Layout || !reading.cgroup.empty()) return false;
    return read_spelling(reading.event).is_known ||
           (reading.event.find_first_of("_.:") < reading.event.size() - 1 &&
            (reading.unit.empty() || is_unit(reading.unit)));
  }

  // A prefix before the heading, such as a log's time, is repeated before each row, though its digits change.
  bool has_margin(std::string_view line) const {
    const auto same = [](char a, char b) { return a == b || (is_digit(a) && is_digit(b)); };
    return line.size() >= margin_.size() && std::equal(margin_.begin(), margin_.end(), line.begin(), same);
  }

  void take_heading(std::string_view line, size_t at, size_t number) {
    end_block();
    heading_ = number;
    margin_ = trim_end(line.substr(0, at));
    const std::string_view subject = trim(line.substr(at + kHeading.size()));
    Block& block = blocks_.emplace_back(Block{.is_one_run = true});
    block.follows_at_once = !std::exchange(restarted_, false);
    block.system_wide = subject.starts_with("'system wide'") || subject.starts_with("'CPU(s) ");
    if (subject.starts_with('\'') && !block.system_wide) {
      block.command = subject.substr(1, subject.rfind('\'') - 1);
    }
    repeated_ = subject.find(" runs)", subject.rfind('\'') + 1) != kNone;
  }

  void take_headed(std::string_view line, size_t number, std::optional<TextRow>& row) {
    Block& block = blocks_.back();
    if (trim(line).starts_with("# Table of individual")) return end_block();
    if (block.readings.empty() && trim(line).ends_with("runs):")) repeated_ = true;
    // A mail may wrap the end of a comment, such as "3.200 GHz", onto a line that looks like a row.
    const bool is_wrapped = row && in_comment_ && !read_spelling(row->reading.event).is_known &&
                            line.find("   ") > line.find(row->reading.event) && !is_space(line[0]);
    if (row && !is_wrapped && (row->reading.cgroup.empty() || line.find("  ") != kNone)) {
      row->reading.repeated = repeated_;
      block.readings.push_back(std::move(row->reading));
      read_remarks(row->remarks, block.readings.back(), block);
      last_row_ = number;
      in_comment_ = trim(row->remarks) == "#";
      return;
    }
    const std::vector<std::string_view> words = split_words(line);
    const bool is_remark =
        words[0][0] == '#' || words[0][0] == '(' || std::exchange(in_comment_, false) || is_metric(words);
    const bool holds_figure = looks_like_number(words[0]) || words[0] == "<not" ||
                              is_single_place(words[0]) || is_group_place(words[0]) ||
                              std::any_of(words.begin() + 1, words.end(), [&](const std::string_view& word) {
                                return looks_like_number((&word)[-1]) && read_spelling(word).is_known;
                              });
    if (holds_figure && !is_remark) {
      // People paste the rows without perf's last line, and write on below them.
      const size_t least_words = ends_like_a_sentence(line)                  ? 1
                                 : follows_blank_ && line.find('#') == kNone ? 3
                                                                             : kNone;
      if (plain_words_in(words) < least_words) throw cut_row(lines_, number - 1, kPerf);
      if (!block.readings.empty()) end_block();
    } else if (!block.readings.empty()) {
      continue_row(line, number);
    }
  }

  void continue_row(std::string_view line, size_t number) {
    if (number > last_row_ + 2 || ends_like_a_sentence(line)) return;
    read_remarks(line, blocks_.back().readings.back(), blocks_.back());
    if (line.find('#') != kNone) last_row_ = number;
  }

  void take_end(std::string_view line) {
    if (heading_ != 0 || last_row_ != 0) blocks_.back().other_numbers.emplace_back(split_words(line)[0]);
    end_block();
    restarted_ = true;
  }

  void end_block() {
    if (heading_ != 0 && blocks_.back().readings.empty()) {
      throw error_at(heading_,
                     "no counts follow this heading: was the output cut short, or made with --metric-only?");
    }
    heading_ = last_row_ = 0;
    in_comment_ = in_intervals_ = false;
  }

  const Lines& lines_;
  RecognizeBy by_;
  ParsedFile& parsed_;
  std::vector<Block> blocks_;
  size_t heading_ = 0, last_row_ = 0, last_text_ = 0;  // Line numbers, or 0.
  std::string margin_;
  bool repeated_ = false, restarted_ = false, in_comment_ = false, in_intervals_ = false,
       follows_blank_ = false;
};

}  // namespace

void find_perf_text(const Lines& lines, RecognizeBy by, ParsedFile& parsed) {
  TextParser parser{lines, by, parsed};
  for (size_t index = 0; index < lines.size(); ++index)
    parser.take(without_cell_marks(lines[index]), index + 1);
  parser.finish();
}

}  // namespace barecount::import
