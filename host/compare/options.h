// What the command line asks of a comparison.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/read/import/lines.h"

namespace barecount::compare {

struct ChangeLimit {
  import::Amount percent;
  std::string text;  // "2.5%"
};

struct Expectation {
  std::string event;  // Empty where the user named none.
  int64_t count;
};

struct CompareOptions {
  bool has_baseline = false;  // Then it is the first file.
  bool by_name = false;
  std::optional<ChangeLimit> max_change = {};
  std::vector<Expectation> expected = {};

  bool shows_changes() const { return by_name || max_change; }
};

// Each throws an InputError that names its option.
ChangeLimit parse_change_limit(std::string_view text);
Expectation parse_expectation(std::string_view text);

}  // namespace barecount::compare
