// Adds the records of one file to what `compare` holds.
#pragma once

#include "host/compare/results.h"
#include "host/records/corrector.h"

namespace barecount::compare {

class Loader final : public RecordSink {
 public:
  Loader(const std::string& file_name, LoadedResults& results) : results_(results) {
    results.files.push_back(file_name);
  }

  void add(const StoredRecord& record) override { corrector_.add(record); }
  void add_problem(const std::string& problem) override {
    corrector_.add_gap();
    results_.problems.push_back(problem);
  }
  void finish() { corrector_.finish(); }

 private:
  void take(const StoredRecord& record);
  const LoadedMachine* machine_for(const LoadedMachine& machine);
  bool take_count(const CountRecord& count, const StoredRecord& record, LoadedRun& run);
  bool take_doses(const Figures& figures, LoadedCount& count);
  Texts keep_texts(Texts texts);

  LoadedResults& results_;
  Corrector corrector_{[this](const StoredRecord& record) { take(record); }};
  std::map<Name, LoadedRun*> runs_;
};

// A sentence for each machine that will be missing from the comparison, since it could count nothing.
std::vector<std::string> runs_without_counts(const LoadedResults& results);

}  // namespace barecount::compare
