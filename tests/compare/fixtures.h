// Inputs for `read` and `compare`, written as their formats' documents give them.
#pragma once

#include <gtest/gtest.h>

#include <map>

#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {

// For each event: its samples as JSON, a space and its status.
using Counts = std::map<std::string, std::string>;

std::vector<Record> imported(const std::string& text, const std::optional<std::string>& benchmark = {});
Counts counts_in(const std::vector<Record>& records);
inline Counts counts_in(const std::string& text) { return counts_in(imported(text)); }
// The message with which `text` is refused.
std::string refusal_of(const std::string& text);

// perf's heading and last line around `rows`.
std::string perf_stat(const std::string& rows, const std::string& command = "./walk");
std::string replaced(std::string text, const std::string& from, const std::string& to);

// Lines of a result file. In `more`, ' stands for ".
std::string machine(const std::string& source, const std::string& more = "'microcode':'0x1'");
std::string count_of(const std::string& event, const std::string& samples, const std::string& more = "");
std::string effect(const std::string& cause, const std::string& per = "1",
                   const std::string& more = "'exact':true");
std::string record(const std::string& type, const std::string& fields);
std::string named(const std::string& name, const std::string& hash, const std::string& samples,
                  const std::string& more = "");
std::string crashed(const std::string& name, const std::string& hash, const std::string& more = "");
std::string bare_machine(const std::string& label = "pc");
std::string end_record();
inline std::string whole_run(const std::string& records) { return bare_machine() + records + end_record(); }
// One more instruction for each entry, return from int 0x80, interrupt and page fault.
std::string all_effects();

class Comparison : public ::testing::Test {
 protected:
  // Saves the texts as 1, 2 and so on, and compares those files.
  Results compare(const Words& texts, Words options = {});

  TemporaryFolder folder;
};

}  // namespace barecount::testing
