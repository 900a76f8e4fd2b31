// --html: a machine's answers, doses, histograms and counts as one page.
#pragma once

#include <string>
#include <vector>

#include "host/records/stored_record.h"

namespace barecount {

struct RunRecords {
  std::string source;
  std::vector<StoredRecord> records;
};

// A part for each run.
std::string machine_page(const std::vector<RunRecords>& runs);

}  // namespace barecount
