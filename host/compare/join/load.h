// Adds the records of one file to what `compare` holds.
#pragma once

#include "host/compare/join/results.h"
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
  const LoadedMachine& machine_for(const MachineRecord& machine, std::string_view source_name);
  // Each is false if the record is damaged.
  bool take_count(const CountRecord& count, const StoredRecord& record, LoadedRun& run);
  bool take_effect(const StoredRecord& record, const LoadedRun& run);

  LoadedResults& results_;
  Corrector corrector_{[this](const StoredRecord& record) { take(record); }};
  std::map<std::string_view, LoadedRun*> runs_;
  std::map<std::pair<const LoadedRun*, std::string_view>, const ProgramRecord*> programs_;  // By label.
};

}  // namespace barecount::compare
