// The checks of --check, which asks whether this PMU is sound.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "host/records/stored_record.h"
#include "host/render/checks.h"

namespace barecount {

class Soundness {
 public:
  void add(const StoredRecord& record);
  // After the last record, since a later one may show what a dose adds.
  std::vector<Check> finish();

 private:
  using Key = std::tuple<std::string, std::optional<unsigned>, std::string>;  // A run, a core and an event.

  using Effects = EnumArray<Cause, std::optional<int64_t>>;  // What one of each adds, by a study.

  struct CheckedCount {
    StoredRecord record;
    size_t check;
  };
  struct Event {
    std::map<std::string, std::vector<CheckedCount>> counts_by_program;
    Effects effects;
  };

  void add_count(const StoredRecord& record);
  int64_t entry_cost_in(const StoredRecord& record) const;
  void explain(const std::vector<CheckedCount>& counts, const Effects& effects, bool after_progress);

  std::vector<Check> checks_;
  std::map<Key, Event> events_;
  std::map<Key, int64_t> entry_costs_;  // By the event's code.
  bool is_import_ = false;
};

}  // namespace barecount
