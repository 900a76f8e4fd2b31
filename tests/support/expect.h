// Checks on text that show the whole text when they fail, and the skip for slow tests.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "host/system/process.h"

#define SKIP_UNLESS_FULL() \
  if (!::barecount::testing::is_full_run()) GTEST_SKIP() << "slow: set BARECOUNT_FULL=1"

namespace barecount::testing {

inline bool is_full_run() { return std::getenv("BARECOUNT_FULL") != nullptr; }

// Any run of spaces in `text` matches one space in `part`, so that a table's columns may move.
::testing::AssertionResult has(const std::string& text, const std::string& part);

// Status 2, no output, and one line of standard error that holds `cause`.
::testing::AssertionResult is_refusal(const Finished& command, const std::string& cause);

}  // namespace barecount::testing
