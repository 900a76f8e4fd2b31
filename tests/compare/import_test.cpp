#include "host/read/import/import.h"

#include "host/read/import/lines.h"
#include "tests/compare/fixtures.h"
#include "tests/support/samples.h"

namespace barecount::testing {
namespace {

const std::string kRows =
    "          1,500.25 msec task-clock:u              #    0.990 CPUs utilized\n"
    "             3,001      page-faults:u             #    2.000 K/sec\n"
    "     7,000,000,123      instructions:u            #     1.25  insn per cycle          (66.60%)\n"
    "   <not supported>      loads\n"
    "     <not counted>      stores                                                        (0.00%)\n";
const std::string kSeparated =
    "1500.25,msec,task-clock:u,1500250000,100.00,0.990,CPUs utilized\n"
    "3001,,page-faults:u,1500250000,100.00,2.000,K/sec\n"
    "7000000123,,instructions:u,999166500,66.60,1.25,insn per cycle\n"
    "<not supported>,,loads,0,100.00,,\n"
    "<not counted>,,stores,0,0.00,,\n";
const Counts kCounts{{"task-clock:u", "[1500.25] repeatable"},
                     {"page-faults:u", "[3001] repeatable"},
                     {"instructions:u", "[7000000123] estimate"},
                     {"loads", "[] unsupported"},
                     {"stores", "[] unsupported"}};

// What the files of a folder must give, by its expected.tsv.
std::map<std::string, Counts> counts_expected_in(const Path& folder) {
  const std::map<std::string, std::string> statuses{{"scaled", "estimate"},
                                                    {"repeated", "estimate"},
                                                    {"not-supported", "unsupported"},
                                                    {"not-counted", "unsupported"}};
  std::map<std::string, Counts> expected;
  for (const std::string& line : import::clean_lines(read_text(folder / "expected.tsv"))) {
    const Words cells = import::split_cells(line, "\t");
    if (cells[0] == "file") continue;
    std::string value = cells[2] == "-" ? "" : cells[2];
    if (value.find('.') != std::string::npos) value.erase(value.find_last_not_of('0') + 1);
    expected[cells[0]][cells[1]] =
        '[' + value + "] " + (statuses.contains(cells[3]) ? statuses.at(cells[3]) : "repeatable");
  }
  return expected;
}

TEST(Import, ReadsEachSampleAsItsTableSays) {
  size_t checked = 0;
  for (const Path& file : sample_files("perf-stat")) {
    if (file.filename() == "expected.tsv") continue;
    EXPECT_EQ(counts_in(read_text(file)), counts_expected_in(file.parent_path()).at(file.filename())) << file;
    ++checked;
  }
  EXPECT_EQ(checked, 6U);
}

TEST(Import, ReadsEachLocalesNumbers) {
  for (const std::string group : {",", "", "'", "\u2019", ".", " ", "\u202F", "\u00A0"}) {
    const std::string mark = group == "," || group == "\u2019" ? "." : ",";
    EXPECT_EQ(counts_in(perf_stat(replaced(replaced(replaced(kRows, ",", "@"), ".", mark), "@", group))),
              kCounts)
        << group;
  }
  EXPECT_EQ(counts_in(perf_stat("  7,00,00,00,123      cycles\n")),
            (Counts{{"cycles", "[7000000123] repeatable"}}));
  EXPECT_EQ(counts_in(perf_stat("  3.001      cycles\n")), (Counts{{"cycles", "[3001] repeatable"}}));
}

TEST(Import, ReadsAnySeparatorWithEitherDecimalMark) {
  for (const std::string separator : {",", ";", "\t", "|", ":", " ", "@"}) {
    const std::string text = replaced(kSeparated, ",", separator);
    EXPECT_EQ(counts_in(text), kCounts) << separator;
    EXPECT_EQ(counts_in(replaced(text, ".", ",")), kCounts) << separator;
  }
}

TEST(Import, KeepsTheCommasOfAnEventsName) {
  const Counts counts{{"cpu/event=0xc4,umask=0x1/u", "[50] repeatable"}};
  EXPECT_EQ(counts_in("50,,cpu/event=0xc4,umask=0x1/u,900,100.00,,\n"), counts);
  EXPECT_EQ(counts_in("50;;cpu/event=0xc4;umask=0x1/u;900;100;;\n"), counts);
  EXPECT_EQ(counts_in("benchmark,event,value\nwalk,cpu/event=0xc4,umask=0x1/u,50\n"), counts);
}

TEST(Import, ReadsJsonWithADecimalCommaAndKeepsAllDigits) {
  EXPECT_EQ(
      counts_in(
          R"({"counter-value" : "9007199254740993,000000", "unit" : "", "event" : "cycles", )"
          R"("event-runtime" : 5, "pcnt-running" : 50,00, "metric-value" : 0,5, "metric-unit" : "GHz"})"),
      (Counts{{"cycles", "[9007199254740993] estimate"}}));
}

TEST(Import, ReadsOldVersions) {
  EXPECT_EQ(counts_in(perf_stat(
                "  12.500000  task-clock-msecs  #  0.9 CPUs\n  40  raw 0xc8\n"
                "  70  branches  #  1.0 M/sec  (scaled from 50.00%)\n  90 cycles  # 2 GHz [83.33%]\n")),
            (Counts{{"task-clock-msecs", "[12.5] repeatable"},
                    {"raw 0xc8", "[40] repeatable"},
                    {"branches", "[70] estimate"},
                    {"cycles", "[90] estimate"}}));
  EXPECT_EQ(counts_in("70,branches\n90,,cycles\n"),
            (Counts{{"branches", "[70] repeatable"}, {"cycles", "[90] repeatable"}}));
}

TEST(Import, SumsIntervalsAndCpusOnce) {
  const std::string intervals =
      "#           time core  cpus  counts unit events\n"
      "     1.000000001 S0-D0-C0   2    1,000      cycles\n     1.000000001 S0-D0-C1   2      200      "
      "cycles\n"
      "     2.000000001 S0-D0-C0   2       30      cycles\n     2.000000001 S0-D0-C1   2  <not counted>  "
      "cycles\n";
  const Counts sum{{"cycles", "[1230] repeatable"}};
  EXPECT_EQ(counts_in(intervals), sum);
  EXPECT_EQ(
      counts_in(intervals + perf_stat("S0-D0-C0  2  1,030      cycles\nS0-D0-C1  2  200      cycles\n")),
      sum);
  const std::string separated =
      "1.000000001,CPU0,1000,,cycles,9,100.00,,\n2.000000001,CPU0,230,,cycles,9,100.00,,\n";
  EXPECT_EQ(counts_in(separated + "summary,CPU0,1230,,cycles,18,100.00,,\n"), sum);
  EXPECT_EQ(counts_in(separated + separated), (Counts{{"cycles", "[1230,1230] repeatable"}}));
  EXPECT_EQ(counts_in(separated + "3.000000001,CPU0,<not counted>,,cycles,0,0.00,,\n"),
            (Counts{{"cycles", "[1230] estimate"}}));
  EXPECT_EQ(counts_in(perf_stat("  my app-17   1,000      cycles\n  worker-18   230      cycles\n")), sum);
}

TEST(Import, MakesRepeatsEstimatesAndAppendedRunsSamples) {
  EXPECT_EQ(counts_in(replaced(perf_stat("  5      cycles\n"), "':", "' (3 runs):")),
            (Counts{{"cycles", "[5] estimate"}}));
  EXPECT_EQ(counts_in("5,,cycles,0,25%,900,100,00,,\n"), (Counts{{"cycles", "[5] estimate"}}));
  EXPECT_EQ(counts_in(perf_stat("  5      cycles\n") + perf_stat("  6      cycles\n")),
            (Counts{{"cycles", "[5,6] varies"}}));
}

TEST(Import, ReadsTheSameAfterAMailALogOrASpreadsheet) {
  const std::string text = perf_stat(kRows);
  for (const std::string& variant :
       {replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), "\uFEFF" + kSeparated,
        replaced(text, "\n", std::string{"\r\0\n", 3}),
        "I ran it 3 times:\n" + replaced(text, "\n", "\n> > ") + "\n12 more follow\n",
        replaced(text, "\n", "\n[   12.50] "), replaced(text, "\n", "\n2024-01-02T03:04:05.6Z "),
        replaced(text, "  ", "\u00A0 "), replaced(text, "      ", "\t"),
        replaced(text, "          (66", "\n(66"), replaced(text, "per cycle", "per\ncycle"),
        '"' + replaced(text, "\n", "\",,\n\"") + '"',
        '"' + replaced(replaced(kSeparated, ",", "\",\""), "\n", "\"\n\"") + '"',
        "output,1,2\n" + replaced(kSeparated, "100.00", "100"), kRows}) {
    EXPECT_EQ(counts_in(variant), kCounts) << variant;
  }
}

TEST(Import, NamesWhatIsDamagedOrAmbiguous) {
  const std::string header = "benchmark,event,value\n";
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {perf_stat("  1,000\ncycles\n"), "line 4: '1,000' is not a whole row"},
           {perf_stat("  1,23,4      cycles\n"), "is not a count"},
           {perf_stat("  4.09      page-faults\n"), "not a whole number"},
           {perf_stat("  1.234 msec task-clock\n"), "ambiguous"},
           {perf_stat(""), "no counts follow"},
           {kSeparated + "60,,cycles,99", "line 6: '60,,cycles,99' is not a whole row"},
           {"1.000000001  5  cycles\n1.000000001  5  cs\n2.000000001  5  cycles\n", "the last interval"},
           {R"({"counter-value" : "5", "event" : "cy)", "cut short"},
           {header + "walk,cycles,1.234\n", "line 2: '1.234' for 'cycles' is ambiguous"},
           {header + "walk,cycles,1,234\n", "more than 3 cells"},
           {header + "walk,cycles,2.4E+09\n", "has lost digits"},
           {header + "walk,cycles,-5\n", "is not a count"},
           {header + ",cycles,5\n", "names no benchmark"},
           {header, "no rows follow"},
           {perf_stat("  1\xA0"
                      "234      cycles\n"),
            "line 4: this is not UTF-8"},
           {"PK\3\4", "save the counts as CSV"},
           {"Dear diary,\nI ran 5 cycles today.\n", "no tool's output"}}) {
    EXPECT_TRUE(has(refusal_of(text), cause)) << text;
  }
}

TEST(Import, FailsACountThatWrapped) {
  EXPECT_EQ(counts_in(perf_stat("18,446,744,073,709,551,615      cycles\n")),
            (Counts{{"cycles", "[] failed"}}));
}

TEST(Import, ReadsTables) {
  const Counts counts{{"PAPI_TOT_INS", "[1234567,1234] varies"}, {"PAPI_BR_INS", "[] unsupported"}};
  for (const char* text :
       {"benchmark,event,value\nw,PAPI_TOT_INS,1234567\nw,PAPI_TOT_INS,1234\nw,PAPI_BR_INS,\n",
        "My runs;;\n\n Value "
        ";EVENT;Benchmark;Note\n1.234.567;PAPI_TOT_INS;w\n;;\n1.234;PAPI_TOT_INS;w;x\nn/a;PAPI_BR_INS;w",
        "w,PAPI_TOT_INS,\"1,234,567\"\nw,PAPI_TOT_INS,1.234E+03\nw,PAPI_BR_INS,-\n"}) {
    EXPECT_EQ(counts_in(text), counts) << text;
  }
}

TEST(Import, NamesTheProgram) {
  const auto names = [](const std::vector<Record>& records) {
    Words found;
    for (const Record& one : records) {
      if (one.type() == "program") found.push_back(one.text("benchmark"));
    }
    return found;
  };
  const std::string two = perf_stat(kRows, "./walk 1") + perf_stat(kRows, "./walk 2");
  EXPECT_EQ(names(imported(perf_stat(kRows, "/opt/walk --fast"))), Words{"walk"});
  EXPECT_EQ(names(imported(perf_stat(kRows), "mine")), Words{"mine"});
  EXPECT_EQ(names(imported(kSeparated)), Words{"saved"});
  EXPECT_EQ(names(imported(two)), (Words{"walk 1", "walk 2"}));
  EXPECT_THROW(imported(two, "mine"), InputError);
}

}  // namespace
}  // namespace barecount::testing
