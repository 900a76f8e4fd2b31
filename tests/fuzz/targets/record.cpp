// Records in JSON. `read` and `compare` have a parser each, and the two must find the same samples.
#include "host/records/record.h"

#include <algorithm>

#include "host/compare/record_parser.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::record_target {
namespace {

void check_count(const compare::Count& count, const Record& record) {
  REQUIRE(*count.benchmark == record.text("benchmark") && *count.event.spelling == record.text("event"));
  REQUIRE(count.expected == record.number("expected"));
  REQUIRE(count.is_quantity || std::ranges::equal(count.samples, record.numbers("samples")));
  if (count.doses == nullptr) return;
  for (const compare::Dose& dose : *count.doses)
    REQUIRE(dose.samples.empty() || dose.samples.size() == count.samples.size());
}

bool check(std::string_view input) {
  compare::Results direct;
  compare::RecordParser{direct, 0}.take(input);
  const std::optional<Record> record = Record::parse(input);
  if (!record) return false;

  const std::string json = record->json();
  REQUIRE(std::ranges::all_of(json, [](char letter) { return letter >= ' '; }));
  const std::optional<Record> again = Record::parse(json);
  REQUIRE(again && again->json() == json);
  for (const compare::Count& count : direct.counts) check_count(count, *record);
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
