// Runs the built command as a user would, and reads its results.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "host/system/files.h"
#include "host/system/process.h"
#include "tests/support/record.h"

namespace barecount::testing {

using Words = std::vector<std::string>;

inline constexpr std::chrono::seconds kTimeLimit{600};

// Absolute paths of $BARECOUNT or build/barecount, and of a file in build/lib/barecount.
Path command_path();
Path built_file(const Path& name);

// Throws past kTimeLimit.
Finished barecount(const Words& arguments, const Path& folder = {});

// Throws on a line that is no record.
std::vector<Record> parse_json_lines(const std::string& text);
std::string read_text(const Path& path);

struct Results : Finished {
  std::vector<Record> records;

  std::vector<Record> all(const std::string& type) const;

  // These throw, showing what the command printed, unless exactly one record matches.
  Record only(const std::string& type) const;
  Record program(const std::string& benchmark) const;
  Record count(const std::string& benchmark, const std::string& event,
               const std::string& region = "whole") const;
};

// `barecount VERB -o FILE ARGUMENTS`, with the records from that file.
Results results_of(const std::string& verb, const Words& arguments, const Path& folder = {});

// `barecount run` on the model with that profile or dump.
Results run_on(const std::string& cpu, const Words& arguments, const Path& folder = {});

// Fails the test unless the count has samples and each is `value`.
void expect_samples(const Record& count, int64_t value);

}  // namespace barecount::testing
