// The importers. They give whole runs of sound records, and never a figure for what was not counted.
#include "host/read/import/import.h"

#include <algorithm>

#include "host/compare/join/load.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"
#include "tests/fuzz/target.h"
#include "tests/support/record.h"

namespace barecount::fuzz::import_target {
namespace {

std::string json_lines(const std::vector<StoredRecord>& records) {
  std::string lines;
  for (const StoredRecord& record : records) lines += record.json() + '\n';
  return lines;
}

void check_count(const testing::Record& count, bool may_be_our_csv) {
  const std::vector<double> samples = count.decimals("samples");
  const std::string status = count.text("status");
  REQUIRE(samples.empty() == (status == "unsupported" || status == "failed"));
  REQUIRE(may_be_our_csv || (status != "exact" && !count.has("expected")));
  REQUIRE(may_be_our_csv || std::ranges::all_of(samples, [](double sample) { return sample >= 0; }));
  REQUIRE(count.has("unit") || count.numbers("samples").size() == samples.size());
  if (status == "repeatable") REQUIRE(std::ranges::count(samples, samples[0]) == std::ssize(samples));
}

bool check(std::string_view input) {
  std::vector<StoredRecord> records;
  if (!is_accepted([&] { records = import_counts(input, "counts.txt", std::nullopt); })) return false;
  compare::LoadedResults results;
  compare::Loader loader{"counts.txt", results};
  const bool may_be_our_csv = lower_case(without_escapes(input)).find("source") != std::string::npos;
  std::string_view last_type = "end";
  for (const StoredRecord& record : records) {
    REQUIRE((record.type == "machine") == (std::exchange(last_type, record.type) == "end") || may_be_our_csv);
    loader.add(record);
    if (record.type == "count") check_count(testing::Record::parse(record.json()).value(), may_be_our_csv);
  }
  loader.finish();
  REQUIRE((last_type == "end" || may_be_our_csv) && results.problems.empty());

  const auto is_plain = [](char letter) { return letter >= ' ' || letter == '\n' || letter == '\t'; };
  if (std::ranges::all_of(input, is_plain))
    REQUIRE(json_lines(import_counts(with_crlf(input), "counts.txt", std::nullopt)) == json_lines(records));
  return !records.empty();
}

Inputs seeds() {
  return {
      " Performance counter stats for './loop 5' (3 runs):\n\n"
      "              1.25 msec task-clock       #    0.500 CPUs utilized   ( +-  1.00% )\n"
      "         2,000,517      instructions:u   #    1.00  insn per cycle  (57.11%)\n"
      "   <not supported>      cycles\n     <not counted>      cpu_atom/branches/   (0.00%)\n\n"
      "       0.002500000 seconds time elapsed\n",
      "# started on Mon Jan  1 00:00:00 2024\n\n2000517,,instructions:u,1000,100.00,1.00,insn per cycle\n"
      "1.25,msec,task-clock,1250000,100.00,,\n<not supported>,,cycles,0,100.00,,\n",
      "     1.000100000;CPU0;100;;instructions;1000;100,00;;\n     "
      "1.000100000;CPU1;50;;instructions;1000;100,00;;\n"
      "     2.000200000;CPU0;7;;instructions;1000;100,00;;\n     "
      "2.000200000;CPU1;8;;instructions;1000;50,00;;\n",
      "#           time core         cpus             counts unit events\n"
      "     1.001000000 S0-D0-C0           2          1,200,300      instructions\n"
      "     1.001000000 S0-D0-C1           2          4,500,600      instructions\n",
      R"({"counter-value" : "2000517.000000", "unit" : "", "event" : "instructions:u", "event-runtime" : 1000, )"
      R"("pcnt-running" : 100.00, "metric-value" : 0.000000, "metric-unit" : ""})",
      "==7== Command: ./loop\n==7== # Thread 1\n==7== #   Total instructions: 2000004\n==7== #   Total reps: "
      "3\n",
      "==7== Lackey, an example Valgrind tool\n==7== Command: ./loop\n==7== Jccs:\n==7==   total:  "
      "1,000,000\n"
      "==7==   taken:  999,999 (99%)\n==7== Executed:\n==7==   guest instrs:  2,000,004\n",
      "benchmark,event,value\nloop,PAPI_TOT_INS,2000517\nloop,PAPI_TOT_INS,\"2,000,520\"\nloop,PAPI_BR_CN,n/"
      "a\n",
      "==7== Command: ./loop\n==7== Collected : 9\n==7== I   refs:  2,004\n==7== D   refs:  30  (20 rd + 10 "
      "wr)\n",
      "creator: callgrind-3.19.0\ncmd: ./loop\npart: 1\nevents: Ir Dr Dw\nfn=main\n1 9 2\ntotals: 9 2\n",
      "Command: ./loop\nEvents shown: Ir Bc\n2,004 (100.0%) 1,000 (100.0%)  PROGRAM TOTALS\n",
      "Region a, Group 2: X\n| Event | Counter | HWThread 0 | HWThread 1 |\n+---+\n"
      "| INSTR_RETIRED_ANY | FIXC0:KERNEL | 123456700 | - |\n| PWR_PKG_ENERGY | PWR0 | 1.5 | 0 |\n",
      "TABLE,Group 1 Raw,X,1\nEvent,Counter,Core 0,\nINSTR_RETIRED_ANY,FIXC0,517,\n",
      "Successfully added: UOPS:u=1\nFailed adding: PAPI_FP_OPS\nUOPS:u=1 : \t7\nPAPI_TOT_INS : \t517\n",
      R"({"event_definitions":{"T":{"type":"instant"}},"threads":{"0":{"regions":{"0":{"name":"a","T":"5",)"
      R"("PAPI_TOT_INS":{"region_value":"517"}}}}}})",
      "# pfmon version: 3.4\n#\tPMD0: INSTRUCTIONS_RETIRED = user\n# command line : ./loop\n517 "
      "INSTRUCTIONS_RETIRED\n",
      "Value;Unit;Event;Benchmark\n1.234,5;msec;task-clock;fib\n1.000.000;;instructions;fib\n"};
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::import_target
