// Records in JSON. The command's reader must find the samples that the tests' own reader does, and what it
// has read must survive being written and read again.
#include "tests/support/record.h"

#include <algorithm>

#include "host/compare/join/load.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::record_target {
namespace {

void check_count(const compare::LoadedCount& count, const testing::Record& record) {
  REQUIRE(count.benchmark.label == record.text("benchmark") && count.event.label == record.text("event"));
  REQUIRE(count.expected == record.number("expected"));
  REQUIRE(count.status == "not a count" || std::ranges::equal(count.samples, record.numbers("samples")));
  for (const Cause cause : {Cause::Entry, Cause::Syscalls, Cause::Interrupts, Cause::Faults,
                            Cause::ContextSwitches, Cause::Migrations})
    REQUIRE(!count.dose(cause) || count.dose(cause)->samples.size() == count.samples.size());
}

bool check(std::string_view input) {
  const std::optional<StoredRecord> record = StoredRecord::parse(input);
  if (!record) return false;

  const std::string json = record->json();
  REQUIRE(std::ranges::all_of(json, [](char letter) { return letter >= ' '; }));
  const std::optional<StoredRecord> again = StoredRecord::parse(json);
  REQUIRE(again && again->json() == json);
  if (record->typed && !record->has_huge_number) {
    const StoredRecord written = StoredRecord::of(*record->typed, record->run);
    REQUIRE(StoredRecord::of(*written.typed, written.run).json() == written.json());
  }

  compare::LoadedResults results;
  compare::Loader loader{"results.jsonl", results};
  loader.add(*record);
  loader.finish();
  const std::optional<testing::Record> other = testing::Record::parse(json);
  if (other && !results.counts.empty()) check_count(results.counts[0], *other);
  return true;
}

Inputs seeds() {
  return {
      R"({"type":"machine","run":"1","format":1,"source":"hardware","cpu":"\u00e9 CPU","family":6})",
      R"({"type":"count","run":"1","benchmark":"loop","event":"instructions","conditions":{"pages":"2m"},)"
      R"("expected":9007199254740993,"samples":[5,5.0,-1],"status":"varies","width":32,"invocations":[1,2,3],)"
      R"("doses":{"syscalls":{"samples":[1,1,1],"gate":"int80","bound":true,"how":"counted"}}})",
      R"({"type":"count","run":"1","benchmark":"a","event":"task-clock","unit":"msec","samples":[1.5],"status":"x"})",
      R"({"type":"effect","run":"1","event":"loads","cause":"faults","per":1.5,"points":[[0,1],[2,4]],)"
      R"("by_gate":{"int80":1,"syscall":2},"exact":true})",
      R"({"type":"calibration","run":"1","event":"loads","cost":"entry","least":2,"exact":true,"width":64})",
      R"({"type":"program","run":"1","benchmark":"a","dynamic":true,"notes":["one",null]})"};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::record_target
