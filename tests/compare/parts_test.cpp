// Other tools' output whose rows are parts of one count, or of a run that went wrong.
#include <fmt/core.h>

#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

Results results_in(const std::string& text) { return {{}, imported(text)}; }

// For each program and region: the samples and status of its first event.
Counts by_program(const std::string& text) {
  Counts counts;
  for (const Record& count : results_in(text).all("count"))
    counts.emplace(count.text("benchmark") + ", " + count.text("region"),
                   count.text("samples") + ' ' + count.text("status"));
  return counts;
}

std::string likwid(const std::string& rows) {
  return "Group 1: MEM\n| Event | Counter | HWThread 0 | HWThread 1 |\n" + rows;
}

const std::string kRow = "  700      instructions:u\n", kSeparatedRow = "700,,instructions:u,900,100.00,,\n",
                  kInterval = "1.000000001,700,,instructions:u,900,100.00,,\n";
const Counts kFailed{{"instructions:u", "[] failed"}}, kWholeRun{{"instructions:u", "[700] repeatable"}};

TEST(Import, FailsARunOfPerfThatASignalEnded) {
  const std::string json =
      R"({"counter-value" : "700.000000", "event" : "instructions:u", "pcnt-running" : 100.00})";
  for (const std::string signal : {"Segmentation fault", "Aborted", "Killed", "Illegal instruction",
                                   "Interrupt", "Bus error", "Terminated", "CPU time limit exceeded"}) {
    const std::string line = "./walk: " + signal + '\n';
    for (const std::string& text :
         {line + perf_stat(kRow, "./walk 5"), fmt::format("no line end{}{}", line, perf_stat(kRow)),
          line + kSeparatedRow, line + json, kInterval + line,
          fmt::format("{}{}summary,{}", kInterval, line, kSeparatedRow),
          fmt::format("{} (core dumped)\n{}", signal, perf_stat(kRow, "sh -c ./walk")),
          perf_stat(kRow) + line + perf_stat(kRow) + perf_stat(kRow)})
      EXPECT_EQ(counts_in(text), kFailed) << text;
  }
  EXPECT_EQ(results_in("./walk: Killed\n" + perf_stat(kRow)).only("count").text("reason"),
            "a signal ended the program: Killed, in line 1");
}

TEST(Import, BlamesASignalOnItsOwnRunAlone) {
  EXPECT_EQ(counts_in("./walk: no such option\ntest 3: Aborted\n" + perf_stat(kRow)), kWholeRun);
  EXPECT_EQ(counts_in("sleep: Interrupt\n" + perf_stat(kRow, "system wide")), kWholeRun);
  EXPECT_EQ(
      by_program(perf_stat(kRow, "./a") + "./b: Aborted\n" + perf_stat(kRow, "./b") + perf_stat(kRow, "./c")),
      (Counts{
          {"a, whole", "[700] repeatable"}, {"b, whole", "[] failed"}, {"c, whole", "[700] repeatable"}}));
  EXPECT_EQ(by_program("==1== Command: ./a\n==2== Command: ./b\n"
                       "==2== Process terminating with default action of signal 11 (SIGSEGV)\n"
                       "==1== I   refs:  50\n==2== I   refs:  60\nSegmentation fault\n"),
            (Counts{{"a, whole", "[50] repeatable"}, {"b, whole", "[] failed"}}));
}

TEST_F(Comparison, AGateFailsAnImportThatCrashed) {
  EXPECT_EQ(compare({perf_stat(kRow), perf_stat(kRow)}, {"--max-change", "5"}).status, 0);
  EXPECT_EQ(compare({perf_stat(kRow), "./walk: Aborted\n" + perf_stat(kRow)}, {"--max-change", "5"}).status,
            1);
}

TEST(Import, SumsLikwidsBoxesButNotTwoCountersOfOne) {
  EXPECT_EQ(
      counts_in(likwid("| CAS_COUNT_WR | MBOX0C1 | 10 | 0 |\n| CAS_COUNT_WR | MBOX1C1 | 200 | 3000 |\n"
                       "| CAS_COUNT_WR | MBOX10C1 | 40000 | - |\n| CAS_COUNT_WR | MBOX11C1 | - | - |\n"
                       "| DRAM_CLOCKTICKS | MBOX0FIX | 5 | 0 |\n| DRAM_CLOCKTICKS | MBOX1FIX | 6 | 0 |\n"
                       "| UOPS | PMC0 | 7 | 70 |\n| UOPS | PMC1 | 7 | 70 |\n")),
      (Counts{{"CAS_COUNT_WR", "[43210] repeatable"},
              {"DRAM_CLOCKTICKS", "[11] repeatable"},
              {"UOPS", "[77] repeatable"}}));
}

TEST(Import, GivesNoSumWhereAPartIsUnknown) {
  for (const char* rows :
       {"| A | PMC0 | nan | 8 |\n", "| A | PMC0 | 8 | -nan |\n", "| A | PMC0 | 8 | inf |\n",
        "| A | CBOX0C0 | NaN | 1 |\n| A | CBOX1C0 | 8 | 1 |\n"})
    EXPECT_EQ(counts_in(likwid(rows)), (Counts{{"A", "[] unsupported"}})) << rows;
}

TEST(Import, KeepsTheOtherCountsBesideARoundedOrWrappedOne) {
  EXPECT_EQ(counts_in(likwid(
                "| A | PMC0 | 1.234567e+10 | 5 |\n| B | PMC1 | 9 | 1.844674e+19 |\n"
                "| C | PMC2 | 3.100000e+01 | 0 |\n| D | PWR0 | 2.500000e-01 | 0 |\n| E | PMC3 | -4 | 9 |\n")),
            (Counts{{"A", "[12345670005] estimate"},
                    {"B", "[] failed"},
                    {"C", "[31] repeatable"},
                    {"D", "[0.25] repeatable"},
                    {"E", "[] failed"}}));
  EXPECT_EQ(counts_in("PAPI_TOT_INS : -17\nPAPI_TOT_CYC : 40\n"),
            (Counts{{"PAPI_TOT_INS", "[] failed"}, {"PAPI_TOT_CYC", "[40] repeatable"}}));
}

TEST(Import, TellsProgramsOfOneNameApartByTheirFolders) {
  const std::string two =
      perf_stat(kRow, "v1/walk") + perf_stat(kRow, "./v1/walk") + perf_stat("  9  cycles\n", "v2/walk");
  EXPECT_EQ(by_program(two),
            (Counts{{"v1/walk, whole", "[700,700] repeatable"}, {"v2/walk, whole", "[9] repeatable"}}));
  EXPECT_THROW(imported(two, "mine"), InputError);
  EXPECT_EQ(
      by_program("==1== Command: a/walk\n==1== I refs: 5\n==2== Command: b/walk\n==2== I refs: 6\n").size(),
      2U);
}

TEST(Import, TakesAnEventThatOneRunCountedTwiceAsOneSample) {
  const std::string other = "5,,cycles,900,100.00,,\n";
  const Words repeated{perf_stat(kRow + kRow),
                       perf_stat("  <not counted>  instructions:u\n  690  instructions:u  (50.00%)\n" + kRow),
                       other + kSeparatedRow + kSeparatedRow,
                       "# started on Monday\n" + other + "690,,instructions:u,450,50.00,,\n" + kSeparatedRow};
  for (const std::string& text : repeated)
    EXPECT_EQ(counts_in(text)["instructions:u"], "[700] repeatable") << text;
  const std::string run = other + kSeparatedRow + kSeparatedRow;
  EXPECT_EQ(counts_in(run + run)["instructions:u"], "[700,700] repeatable");
  EXPECT_EQ(counts_in(other + kSeparatedRow + replaced(kSeparatedRow, "700", "701"))["instructions:u"],
            "[700,701] varies");
}

// The Callgrind format, "Description of Header Lines".
TEST(Import, SumsTheDumpsOfOneCallgrindRun) {
  const std::string header = "creator: callgrind-3.19.0\npid: 7\ncmd: ./walk\n";
  const auto dump = [](const char* part, const char* trigger, int count) {
    return fmt::format("part: {}\ndesc: Trigger: {}\nevents: Ir\ntotals: {}\n", part, trigger, count);
  };
  const char* const kEnd = "Program termination";
  const std::string first = dump("1", "Client Request", 100), second = dump("2", kEnd, 20),
                    thread1 = dump("1\nthread: 1", kEnd, 100), thread2 = dump("1\nthread: 2", kEnd, 20);
  const Words whole{header + first + second, header + second + header + first,
                    header + thread1 + header + thread2};
  for (const std::string& text : whole)
    EXPECT_EQ(by_program(text), (Counts{{"walk, whole", "[120] repeatable"}})) << text;
  const Words partial{header + first + dump("3", kEnd, 20),
                      header + thread1 + header + replaced(thread2, "thread: 2", "thread: 3")};
  for (const std::string& text : partial)
    EXPECT_EQ(by_program(text), (Counts{{"walk, part of the run", "[120] repeatable"}})) << text;
  EXPECT_EQ(by_program(header + first + second + header + first + second),
            (Counts{{"walk, whole", "[120,120] repeatable"}}));
}

std::string papi_json(const std::string& entries) {
  return replaced("{'threads':{'0':{'regions':{\n" + entries.substr(0, entries.size() - 2) + "}}}}\n", "'",
                  "\"");
}

std::string papi_entry(int id, const char* name, int parent, int count) {
  return fmt::format("'{}':{{'name':'{}','parent_region_id':'{}','PAPI_TOT_INS':'{}'}},\n", id, name, parent,
                     count);
}

TEST(Import, CountsTheWorkOfARecursiveRegionOnce) {
  const std::string outer = papi_entry(9, "even", -1, 5000),
                    inner = papi_entry(10, "odd", 9, 400) + papi_entry(11, "even", 10, 300) +
                            papi_entry(12, "odd", 11, 200) + papi_entry(13, "odd", 9, 30) +
                            papi_entry(14, "even", -1, 1);
  for (const std::string& entries : {outer + inner, inner + outer})
    EXPECT_EQ(by_program(papi_json(entries)),
              (Counts{{"saved, even", "[5001] repeatable"}, {"saved, odd", "[430] repeatable"}}));
}

// Half of them lie in one another. `make bench` has the time.
TEST(Import, TakesThousandsOfPapisEntries) {
  std::string entries;
  for (int id = 0; id < 4000; ++id) entries += papi_entry(id, "step", id < 2000 ? -1 : id - 1, 3);
  EXPECT_EQ(counts_in(papi_json(entries))["PAPI_TOT_INS"], "[6000] repeatable");
}

TEST(Import, NeverDropsALineOfPapisInSilence) {
  for (const std::string line : {"PAPI_TOT_INS = 70, PAPI_BR_INS = 10", "PAPI_TOT_INS : 70 (each time: 2)",
                                 "rank 1: PAPI_TOT_INS=70"}) {
    EXPECT_TRUE(has(refusal_of(line + "\nPAPI_TOT_CYC : 90\n"), "line 1: '" + line + "' holds more than"));
    EXPECT_TRUE(has(refusal_of(line), "holds more than"));
    EXPECT_TRUE(has(results_in(line + perf_stat(kRow)).program("walk").text("notes"), "left out 1 figure"));
  }
}

TEST(Import, ReadsTheSummaryOfAnAnnotationAlone) {
  const Counts counts{{"Ir", "[8000] repeatable"}, {"Dr", "[70] repeatable"}};
  EXPECT_EQ(
      counts_in(
          "-- Summary\n-------\nIr___________ Dr______\n\n8,000 (100.0%) 70 (100.0%)  PROGRAM TOTALS\n"),
      counts);
  EXPECT_EQ(counts_in("Ir    Dr\n---------\n8,000 70  PROGRAM TOTALS\n"), counts);
}

TEST(Import, FindsTheRingsAmongAnyModifiers) {
  for (const auto& [event, ring] :
       std::map<std::string, std::string>{{"instructions:uX", "user"},
                                          {"cpu/instructions/kX", "kernel"},
                                          {"instructions:u:k", "both"},
                                          {"INSTRUCTIONS_RETIRED:u=1:k=0", "user"}}) {
    const Record count = results_in(perf_stat("  700      " + event + '\n')).only("count");
    EXPECT_EQ(count.text("meaning") + ' ' + count.text("ring"), "instructions " + ring) << event;
  }
}

TEST(Import, NotesADeadCounter) {
  const auto notes = [](const std::string& text) { return results_in(text).only("program").text("notes"); };
  for (const std::string& text :
       {perf_stat("  0  instructions:u\n"), perf_stat("  0  cycles\n"), std::string{"PAPI_TOT_INS : 0\n"}})
    EXPECT_TRUE(has(notes(text), "dead counter")) << text;
  for (const char* row : {"  0  instructions:k\n", "  0  branch-misses:u\n", "  0  cpu_atom/instructions/\n"})
    EXPECT_FALSE(has(notes(perf_stat(row + kRow)), "dead counter")) << row;
}

}  // namespace
}  // namespace barecount::testing
