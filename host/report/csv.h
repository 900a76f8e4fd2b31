// --csv: a row for each sample, for a spreadsheet. `read` takes it back as an import.
#pragma once

#include <string>

#include "kernel/core/results/records.h"

namespace barecount {

inline constexpr std::string_view kCsvHeading =
    "benchmark,event,value,unit,sample,status,source,swept,copies\n";

// A count with no figures has one row, with no value.
std::string csv_rows(const CountRecord& count, std::string_view source);

}  // namespace barecount
