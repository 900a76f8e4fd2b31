// Brings the records of earlier revisions up to today's. No other file knows how those differ.
#pragma once

#include <functional>
#include <map>

#include "host/records/stored_record.h"

namespace barecount {

// Changes the typed fields of each record as it is read. Its JSON stays as it was stored.
class Upgrader {
 public:
  void upgrade(StoredRecord& record);

 private:
  struct Run {
    unsigned revision = 0;
    std::optional<Source> source;
    bool has_arguments = false;
    std::vector<std::string> labels = {};  // Those with no number.
  };

  std::map<std::string, Run, std::less<>> runs_;
};

// `has` tells whether the finding has a field.
std::string_view kind_of_untagged_finding(Study study, const std::function<bool(std::string_view)>& has);

// These serve the studies of one core. `inputs` are its machine record and what studies read, and `stored`
// are its findings and effects.
std::vector<AnyRecord> upgraded_inputs(const std::vector<StoredRecord>& inputs,
                                       const std::vector<StoredRecord>& stored);
// `fresh`, and those of `stored` that rest on something that their run did not store.
std::vector<StoredRecord> with_irreplaceable(const std::vector<StoredRecord>& inputs,
                                             const std::vector<StoredRecord>& stored,
                                             const std::vector<StoredRecord>& fresh);
// Where the studies could not run again, gives each event the verdict that follows from its stored effects.
void add_missing_verdicts(const std::vector<StoredRecord>& inputs, std::vector<StoredRecord>& stored);

}  // namespace barecount
