// Output of other tools, as people paste it.
#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

Results pasted(const std::string& text) { return {{}, imported(text)}; }

// As a terminal does it, or at the last space that fits, as a mail does.
std::string wrapped_at(const std::string& text, size_t width, bool at_spaces) {
  std::string lines;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_line(rest);
    while (line.size() > width) {
      const size_t space = line.rfind(' ', width);
      const bool breaks_at_space = at_spaces && space != std::string_view::npos && space != 0;
      lines.append(line.substr(0, breaks_at_space ? space : width)) += '\n';
      line.remove_prefix(breaks_at_space ? space + 1 : width);
    }
    lines.append(line) += '\n';
  }
  return lines;
}

const std::string kBbv =
    "==31== Command: ./walk\n==31== \n==31== # Thread 1\n==31== #   Total intervals: 2 (Interval Size "
    "100000000)\n"
    "==31== #   Total instructions: 250000123\n==31== #   Total reps: 4096\n==31== #   Unique reps: 11\n"
    "==31== #   Total fldcw instructions: 70\n==31== \n";
const std::string kLackeyLog =
    "==31== Command: ./walk\n==31== Jccs:\n==31==   total:         1,500,000\n"
    "==31==   taken:         1,499,998 (99%)\n==31== \n==31== Executed:\n==31==   guest instrs:  "
    "6,000,021\n==31==   guest instrs : SB entered  = 79 : 10\n";
const std::string kCachegrindLog =
    "==31== Command: ./walk\n==31== \n==31== I   refs:      7,000,044\n==31== I1  miss rate:    0.81%\n"
    "==31== D   refs:      3,500  (3,000 rd   + 500 wr)\n==31== Branches:      1,007  (1,000 cond +    7 "
    "ind)\n";
const std::string kLikwidTable =
    "Group 1: BRANCH\n"
    "+------------------------------+---------+------------+------------+\n"
    "|             Event            | Counter | HWThread 0 | HWThread 4 |\n"
    "+------------------------------+---------+------------+------------+\n"
    "|      Runtime (RDTSC) [s]     |   TSC   | 1.2000e-03 | 1.2000e-03 |\n"
    "|       INSTR_RETIRED_ANY      |  FIXC0  |    7000400 |         31 |\n"
    "| BR_INST_RETIRED_ALL_BRANCHES |   PMC0  |    1000100 |          2 |\n"
    "|        PWR_PKG_ENERGY        |   PWR0  |     0.2500 |          0 |\n"
    "|         CAS_COUNT_RD         | MBOX0C0 |      -     |      -     |\n"
    "+------------------------------+---------+------------+------------+\n\n"
    "|          Event         | Counter |   Sum   | Min |   Max   |      Avg     |\n"
    "| INSTR_RETIRED_ANY STAT |  FIXC0  | 7000431 |  31 | 7000400 | 3.500216e+06 |\n\n"
    "| Metric | HWThread 0 | HWThread 4 |\n|   CPI  |     0.5000 |     9.0000 |\n";
const std::string kPapiLines = "PAPI_TOT_CYC : \t3500900 \nPAPI_TOT_INS : \t7000431 \n";

TEST(Pasted, ClocksOfOneRunAndAnotherHaveOneUnit) {
  const std::string usual = perf_stat("  4.25 msec task-clock\n");
  for (
      const std::string& other :
      {perf_stat("  4500000      task-clock\n"), perf_stat("  4,500,000 ns   task-clock\n"),
       perf_stat("  4.500000      task-clock\n"),
       perf_stat("  4.500000      task-clock (msec)   #  0.9 CPUs\n"),
       std::string{"4500000,,task-clock,4500000,100.00,,\n"},
       std::string{
           R"({"counter-value" : "4500000.000000", "unit" : "", "event" : "task-clock", "pcnt-running" : 100.00})"}}) {
    const Record count = Results{{}, imported(usual + other, "walk")}.only("count");
    EXPECT_EQ(count.text("samples") + count.text("unit"), "[4.25,4.5]msec") << other;
  }
  const Record whole = pasted(perf_stat("  812.000000      cpu-clock:u (msec)\n")).only("count");
  EXPECT_EQ(whole.text("event") + whole.text("samples") + whole.text("unit"), "cpu-clock:u[812]msec");
  EXPECT_TRUE(has(refusal_of(perf_stat("  4.25 MiB  imc/reads/\n") + perf_stat("  4000 Bytes imc/reads/\n")),
                  "'imc/reads/' has the unit 'MiB' here, and another elsewhere"));
}

TEST(Pasted, AMetricIsNoCount) {
  const std::string metrics = " 31.0 %  tma_retiring    (25.00%)\n 20 %  tma_bad_speculation\n";
  EXPECT_TRUE(has(refusal_of("$ perf stat -M TopdownL1 ./walk\n" + metrics),
                  "line 2: perf's metrics, and no counts"));
  EXPECT_EQ(refusal_of(" 3.2 GHz cpu_frequency\n"), "no tool's output");
  EXPECT_EQ(counts_in(perf_stat("  900      slots\n\n\n" + metrics)),
            (Counts{{"slots", "[900] repeatable"}}));
  EXPECT_EQ(counts_in("900,,cycles\n,,,31.0,%  tma_retiring\n"), (Counts{{"cycles", "[900] repeatable"}}));
}

TEST(Pasted, ASentenceBelowTheRowsIsNotOne) {
  const std::string rows =
      " Performance counter stats for './walk':\n\n   8000400      instructions\n   2000900      cycles\n";
  for (const std::string& text :
       {"```\n" + rows + "```\n16 cores\n", rows + "\nThat makes 4 uops in a cycle, I think\n",
        rows + "Is it 4 instructions?\n", rows + "\n4 instructions a cycle is the most (100%).\n",
        rows + "It ran alone (100%) on that core.\n"}) {
    EXPECT_EQ(counts_in(text),
              (Counts{{"instructions", "[8000400] repeatable"}, {"cycles", "[2000900] repeatable"}}))
        << text;
  }
  EXPECT_TRUE(has(refusal_of(rows + "insn per cycle 1,000 branches\n"), "line 5"));
}

TEST(Pasted, ATaskThatKeptToOneTypeOfCore) {
  const auto reason = [](const std::string& rows, const std::string& event) {
    return pasted(perf_stat(rows)).count("walk", event).text("reason");
  };
  const std::string rows = "  <not counted>  cpu_atom/cycles/u   (0.00%)\n  900  cpu_core/cycles/u\n";
  EXPECT_EQ(reason(rows, "cpu_atom/cycles/u"), "not counted: the task never ran on an E-core");
  EXPECT_EQ(reason("  <not counted>  cpu_core/cycles/\n  900  cpu_atom/cycles/\n", "cpu_core/cycles/"),
            "not counted: the task never ran on a P-core");
  EXPECT_EQ(reason(rows + "  70  cpu_atom/branches/u\n", "cpu_atom/cycles/u"),
            "not counted: the file gives no figure for it");
}

TEST(Pasted, PfmonIsNotPerf) {
  const std::string header =
      "# pfmon version: 3.9\n#\tPMD0: INSTRUCTIONS_RETIRED = user\n#\tPMD1: UOPS_RETIRED:ANY = kernel+user\n"
      "# pfmon command line: pfmon --with-header /bin/walk\n# command line     : /bin/walk\n#\n";
  const std::string rows = "7000431 INSTRUCTIONS_RETIRED\n9000000 UOPS_RETIRED:ANY\n";
  const Results results = pasted(header + rows);
  EXPECT_EQ(results.only("machine").text("tool"), "pfmon");
  EXPECT_FALSE(results.program("walk").has("notes"));
  const Record count = results.count("walk", "INSTRUCTIONS_RETIRED");
  EXPECT_EQ(count.text("samples") + count.text("ring") + count.text("meaning"), "[7000431]userinstructions");
  EXPECT_EQ(results.count("walk", "UOPS_RETIRED:ANY").text("ring"), "both");
  EXPECT_EQ(counts_in(header + "# information for set1:\n" + rows)["UOPS_RETIRED:ANY"], "[9000000] estimate");
  EXPECT_TRUE(has(refusal_of(header), "no counts follow"));
}

TEST(Pasted, CachegrindAndCallgrindAreSimulated) {
  const Counts counts{{"Ir", "[7000044] repeatable"},
                      {"Dr", "[3000] repeatable"},
                      {"Dw", "[500] repeatable"},
                      {"Bc", "[1000] repeatable"},
                      {"Bi", "[7] repeatable"}};
  const std::string file = "cmd: ./walk\nevents: Ir Dr Dw Bc Bi\nfn=main\n3 7000044 3000 500 1000 7\n";
  for (const auto& [text, tool] : std::map<std::string, std::string>{
           {kCachegrindLog, "Cachegrind"},
           {replaced(kCachegrindLog, "I   refs", "I refs"), "Cachegrind"},
           {"==31== Callgrind, a call-graph generating cache profiler\n" + kCachegrindLog, "Callgrind"},
           {file + "summary: 7000044 3000 500 1000 7\n", "Cachegrind"},
           {"creator: callgrind-3.19.0\n" + file + "summary: 7000046\ntotals: 7000044 3000 500 1000 7\n",
            "Callgrind"},
           {"Command:  ./walk\nEvents shown:  Ir Dr Dw Bc Bi\n"
            "7,000,044 (100.0%) 3,000 (100.0%) 500 (100.0%) 1,000 (100.0%) 7 (100.0%)  PROGRAM TOTALS\n",
            "Cachegrind"}}) {
    EXPECT_EQ(counts_in(text), counts) << text;
    EXPECT_EQ(pasted(text).only("machine").text("tool"), tool) << text;
    EXPECT_EQ(pasted(text).count("walk", "Ir").text("meaning"), "instructions") << text;
  }
  EXPECT_EQ(counts_in("Events shown: Ir Dr\n9 (100.0%) .  PROGRAM TOTALS\n")["Dr"], "[0] repeatable");
  EXPECT_TRUE(has(refusal_of(file), "no totals follow"));
  EXPECT_EQ(
      pasted("creator: callgrind-3.19.0\npart: 2\nevents: Ir\ntotals: 5\n").only("count").text("region"),
      "part of the run");

  const TemporaryFolder folder;
  write_file(folder / "log", kCachegrindLog);
  EXPECT_TRUE(has(barecount({"read", "log"}, folder.path()).output, "Cachegrind (simulated"));
}

TEST(Pasted, LikwidsThreadsAreSummedOnce) {
  const Counts counts{{"INSTR_RETIRED_ANY", "[7000431] repeatable"},
                      {"BR_INST_RETIRED_ALL_BRANCHES", "[1000102] repeatable"},
                      {"PWR_PKG_ENERGY", "[0.25] repeatable"},
                      {"CAS_COUNT_RD", "[] unsupported"}};
  const std::string csv =
      "STRUCT,Info,3,,,\nTABLE,Group 1 Raw,BRANCH,4,,\nEvent,Counter,Core 0,Core "
      "4,,\nINSTR_RETIRED_ANY,FIXC0,7000400,31,,\n"
      "BR_INST_RETIRED_ALL_BRANCHES,PMC0,1000100,2,,\nPWR_PKG_ENERGY,PWR0,0.2500,0,,\nCAS_COUNT_RD,MBOX0C0,-,"
      "-,,\n"
      "TABLE,Group 1 Raw STAT,BRANCH,4,,\nEvent,Counter,Sum,Min,Max,Avg\nINSTR_RETIRED_ANY "
      "STAT,FIXC0,7000431,31,7000400,3\n"
      "TABLE,Group 1 Metric,BRANCH,1,,\nMetric,Core 0,Core 4,,,\nCPI,0.5,9,,,\n";
  for (const std::string& text :
       {kLikwidTable, csv, replaced(csv, ",", ";"), replaced(kLikwidTable, "\n", "\r\n\r\n")})
    EXPECT_EQ(counts_in(text), counts) << text;
  const Record count = pasted(kLikwidTable).count("saved", "INSTR_RETIRED_ANY");
  EXPECT_EQ(count.text("meaning") + ' ' + count.text("ring"), "instructions user");
  EXPECT_EQ(pasted(replaced(kLikwidTable, "FIXC0", "FIXC0:KERNEL"))
                .count("saved", "INSTR_RETIRED_ANY:uk")
                .text("ring"),
            "both");
}

TEST(Pasted, LikwidsRegionsAndGroupsAreNotTheWholeRun) {
  const std::string table = "| Event | Counter | HWThread 0 |\n| INSTR_RETIRED_ANY | FIXC0 | 402683300 |\n";
  const Results marked =
      pasted("Region solve, Group 1: X\n| Region Info | HWThread 0 |\n| call count | 1 |\n\n" + table);
  EXPECT_EQ(marked.count("saved", "INSTR_RETIRED_ANY", "solve").text("status"), "estimate");
  const Results groups = pasted("Group 1: X\n" + table + "Group 2: Y\n" + table);
  EXPECT_EQ(groups.count("saved", "INSTR_RETIRED_ANY", "group 2").text("samples"), "[402683300]");
  EXPECT_TRUE(has(refusal_of(replaced(table, "402683300", "4.03E+10")), "has lost digits"));
}

TEST(Pasted, PapisLinesAndRegions) {
  Counts counts{{"PAPI_TOT_CYC", "[3500900] repeatable"}, {"PAPI_TOT_INS", "[7000431] repeatable"}};
  EXPECT_EQ(counts_in(kPapiLines), counts);
  EXPECT_EQ(counts_in(replaced(kPapiLines, "\t", ";")), counts);
  EXPECT_EQ(
      counts_in("PAPI_VERSION: 7\nPAPI_TOT_INS: all instructions\n" + replaced(kPapiLines, " : \t", "=")),
      counts);
  counts.insert({{"UOPS_RETIRED:u=1", "[9] repeatable"}, {"PAPI_FP_OPS", "[] unsupported"}});
  EXPECT_EQ(
      counts_in("Successfully added: UOPS_RETIRED:u=1\nFailed adding: PAPI_FP_OPS\nUOPS_RETIRED:u=1 : \t9\n" +
                kPapiLines),
      counts);

  const std::string entry =
      "{'name':'solve','parent_region_id':'-1','cycles':'99','real_time_nsec':'5','PAPI_TOT_INS':'400'}";
  const std::string two_entries =
      "{\n'event_definitions':{\n'PAPI_TOT_INS':{'type':'delta'}\n},\n'threads':{'0':{'regions':{\n'0':" +
      entry + ",\n'1':" + entry + "}}}\n}\n";
  for (const std::string& json :
       {two_entries,
        std::string{"{'threads':[{'id':'7','regions':[{'solve':{'region_count':'2','cycles':'9','PAPI_TOT_"
                    "INS':'800'}}]}]}"}}) {
    const TemporaryFolder folder;
    write_file(folder / "rank.json", replaced(json, "'", "\""));
    const Record count = results_of("read", {folder / "rank.json"}).only("count");
    EXPECT_EQ(count.text("region") + count.text("samples"), "solve[800]");
    EXPECT_TRUE(has(refusal_of(replaced(json, "'", "\"").substr(0, json.size() - 9)), "cut short"));
  }
}

TEST(Pasted, AWrappedLogGivesAllItsRowsOrAMessage) {
  for (const std::string& text :
       {kBbv, replaced(kBbv, "==31== ", ""), kLackeyLog, kCachegrindLog, kLikwidTable, kPapiLines}) {
    const Counts whole = counts_in(text);
    ASSERT_GE(whole.size(), 2U) << text;
    for (size_t width = 20; width < 80; ++width) {
      for (const bool at_spaces : {false, true}) {
        const std::string narrow = wrapped_at(text, width, at_spaces);
        if (refusal_of(narrow).empty()) EXPECT_EQ(counts_in(narrow), whole) << narrow;
      }
    }
  }
  EXPECT_TRUE(has(refusal_of(wrapped_at(kBbv, 30, true)), "was it wrapped"));
}

}  // namespace
}  // namespace barecount::testing
