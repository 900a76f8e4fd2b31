// One row of perf stat's default output:
// [TIME] [PLACE [CPUS]] VALUE [UNIT] EVENT [CGROUP] [# METRIC] [(NOISE)] [(SHARE%)]
#pragma once

#include "host/import/reading.h"

namespace barecount::import {

struct TextRow {
  Reading reading;
  std::string_view remarks;  // From the metric on.
};

bool is_time_stamp(std::string_view word);
std::optional<TextRow> parse_text_row(std::string_view line, size_t number);
void read_remarks(std::string_view remarks, Reading& reading, Block& block);

}  // namespace barecount::import
