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
  bool by_name = false, allow_missing = false;
  std::optional<ChangeLimit> max_change = {}, max_increase = {};
  std::vector<Expectation> expected = {};

  bool has_gate() const { return max_change || max_increase; }
  bool shows_changes() const { return by_name || has_gate(); }
  // The limit that this change goes past, or null.
  const ChangeLimit* broken_limit(int64_t reference, int64_t value) const;
};

}  // namespace barecount::compare
