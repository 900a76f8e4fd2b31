// --csv: a row for each sample, for a spreadsheet. `read` takes it back as an import.
#pragma once

#include <string>

#include "kernel/core/results/records.h"

namespace barecount {

inline constexpr std::string_view kCsvHeading =
    "benchmark,event,value,unit,sample,status,source,swept,copies\n";

// A count with no figures has one row, with no value. A later run's names get its number, since rows of one
// name are read back as samples of one count.
std::string csv_rows(const CountRecord& count, std::string_view source, size_t run_number);

}  // namespace barecount
