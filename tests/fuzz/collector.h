// Keeps what a reader of records finds.
#pragma once

#include <string>
#include <vector>

#include "host/read/log_reader.h"

namespace barecount::fuzz {

struct Collector final : RecordSink {
  void add(const StoredRecord& record) override { records.push_back(record.json()); }
  void add_problem(const std::string& problem) override { problems.push_back(problem); }

  bool operator==(const Collector& other) const {
    return records == other.records && problems == other.problems;
  }

  std::vector<std::string> records, problems;
};

}  // namespace barecount::fuzz
