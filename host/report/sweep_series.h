// Gathers the counts that differ only in one swept value.
#pragma once

#include <string>
#include <vector>

#include "host/html/plots.h"
#include "host/records/stored_record.h"

namespace barecount {

struct SweepSeries {
  std::string event, parameter;
  std::string subject;  // The benchmark, with all that its points share.
  std::vector<SweptSamples> points = {};
};

// Of one run. They point into the records, and each has at least two points.
std::vector<SweepSeries> sweep_series_in(const std::vector<StoredRecord>& records, bool names_cores);

}  // namespace barecount
