#include "host/import/reading.h"

#include <algorithm>
#include <cstdlib>

#include "host/import/number.h"
#include "kernel/core/base/text.h"

namespace barecount::import {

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

}  // namespace barecount::import
