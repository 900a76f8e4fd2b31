#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

const std::string kJoinBaseline =
    machine("hardware") + count_of("instructions", "1000", "'code':'0xc0','meaning':'instructions'");

TEST_F(Comparison, JoinsSpellingsOfOneEvent) {
  for (const std::string spelling :
       {"Instructions", "instructions:uH", "r5300c0:u", "raw 0xc0", "cpu/event=0xc0/u", "cpu/instructions/u",
        "PAPI_TOT_INS", "INST_RETIRED.ANY_P"}) {
    EXPECT_EQ(compare({kJoinBaseline, perf_stat("  1005      " + spelling + '\n')})
                  .only("difference")
                  .number("total"),
              5)
        << spelling;
  }
  for (const std::string other : {"instructions:k", "r01c0", "branches"}) {
    EXPECT_TRUE(compare({kJoinBaseline, perf_stat("  1005      " + other + '\n')}).records.empty()) << other;
  }
  const Results both =
      compare({kJoinBaseline, perf_stat("  9000      instructions\n  1005      instructions:u\n")});
  EXPECT_EQ(both.only("difference").objects("by_sample").size(), 1U);
  EXPECT_EQ(both.only("difference").number("total"), 5);
}

TEST_F(Comparison, JoinsByHashNotByName) {
  const std::string other = machine("linux") + count_of("instructions", "1005");
  EXPECT_EQ(compare({kJoinBaseline, replaced(other, "walk", "renamed")}).only("difference").number("total"),
            5);
  const Results rebuilt = compare({kJoinBaseline, replaced(other, "\"aa\"", "\"bb\"")});
  EXPECT_TRUE(rebuilt.records.empty());
  EXPECT_TRUE(has(rebuilt.output, "Linux, walk: instructions (different programs"));
}

TEST_F(Comparison, KeepsMachinesOfOneModelApartByTheirLabels) {
  const auto host = [](const std::string& label, const std::string& samples) {
    return machine("hardware", "'label':'" + label + "'") + count_of("instructions", samples);
  };
  const Results results = compare({host("rack7", "1000") + host("rack8", "1005")});
  EXPECT_EQ(results.only("difference").number("total"), 5);
  EXPECT_TRUE(has(results.output, "rack8 against rack7"));
}

TEST_F(Comparison, KeepsCoreTypesRegionsAndConditionsApart) {
  const std::string baseline =
      machine("hardware") + count_of("instructions", "100", "'core_type':'performance'") +
      count_of("instructions", "200", "'core_type':'efficient'") +
      count_of("instructions", "300", "'core_type':'efficient','region':'marked'") +
      count_of("instructions", "400", "'core_type':'efficient','conditions':{'a':1,'b':'x'}");
  EXPECT_EQ(
      compare({baseline, perf_stat("  207  cpu_atom/instructions/u\n")}).only("difference").number("total"),
      7);
  EXPECT_EQ(
      compare({baseline, machine("vm") + count_of("instructions", "409",
                                                  "'core_type':'efficient','conditions':{'b':'x','a':1}")})
          .only("difference")
          .number("total"),
      9);
}

TEST_F(Comparison, KeepsDifferentArgumentsApart) {
  const auto run = [](const std::string& source, const std::string& samples, const std::string& arguments) {
    return machine(source, "'revision':1") +
           count_of("instructions", samples, "'arguments':[" + arguments + ']');
  };
  const std::string baseline = run("hardware", "100", "'a','b'");
  EXPECT_EQ(compare({baseline, run("linux", "105", "'a','b'")}).only("difference").texts("arguments"),
            (Words{"a", "b"}));
  for (const std::string other : {"'a b'", "'b','a'", "'a','b',''", ""}) {
    const Results results = compare({baseline, run("linux", "105", other)});
    EXPECT_TRUE(results.records.empty()) << other;
    EXPECT_TRUE(has(results.output, "another source ran it with other arguments")) << other;
  }

  // The first release did not record them.
  const std::string old = machine("linux") + count_of("instructions", "105");
  EXPECT_EQ(compare({baseline, old}).only("difference").number("total"), 5);
  EXPECT_TRUE(compare({baseline + run("hardware", "200", "'c'"), old}).records.empty());
}

TEST_F(Comparison, KeepsModelsWithDifferentOptionsApart) {
  const std::string plain = machine("model", "'revision':1") + count_of("instructions", "1000");
  const std::string odd = machine("model", "'revision':1,'options':['miscounts=off']");
  const Results both = compare({plain + odd + count_of("instructions", "1005")});
  EXPECT_EQ(both.only("difference").number("total"), 5);
  EXPECT_EQ(both.only("difference").texts("traps"), Words{"different-options"});
  EXPECT_TRUE(has(both.output, "miscounts=off"));

  const std::string faulted =
      machine("linux-on-model") + count_of("instructions", "1003", "'doses':{'faults':{'samples':[3]}}");
  const auto unexplained_with = [&](const std::string& effects) {
    return compare({plain, faulted, effects + all_effects()}).only("difference").number("unexplained");
  };
  EXPECT_EQ(unexplained_with(odd), 3);
  EXPECT_EQ(unexplained_with(machine("model", "'format':1")), 0);
}

TEST_F(Comparison, FoldsTheRowsOfASuiteIntoOneLine) {
  std::string baseline =
      kJoinBaseline + all_effects() +
      replaced(replaced(count_of("instructions", "5", "'study':'syscalls'"), "walk", "calls.100"), "aa",
               "bb");
  for (const std::string dose : {"1", "2", "3"})
    baseline += count_of("instructions", "5", "'study':'faults','conditions':{'faults':" + dose + '}');
  const Results results =
      compare({baseline, machine("linux") + count_of("instructions", "1000") + count_of("page-faults", "1")});
  EXPECT_TRUE(has(results.output, "No partner:\n Linux, walk: page-faults\n 4 counts that studies took"));
}

TEST_F(Comparison, LetsTheUserChooseTheBaseline) {
  const Words files{kJoinBaseline, machine("hardware") + count_of("instructions", "1005")};
  EXPECT_EQ(compare(files).only("difference").number("total"), 5);
  EXPECT_EQ(compare(files, {"--baseline", "./2"}).only("difference").number("total"), -5);
}

TEST_F(Comparison, NeverComparesWhatWasNotCounted) {
  const Results results = compare({kJoinBaseline, perf_stat("  <not counted>  instructions\n")});
  EXPECT_TRUE(results.records.empty());
  EXPECT_TRUE(has(results.output, "1,000 n=1 unsupported"));
  EXPECT_TRUE(has(results.output, "Nothing could be compared"));
}

TEST_F(Comparison, ReadsResavedAndConcatenatedResults) {
  const std::string both = kJoinBaseline + machine("vm") + count_of("instructions", "1005.0");
  for (const std::string& text :
       {both, "\uFEFF" + replaced(both, "\n", "\r\n\r\n"), replaced(both, "\n", "\r"),
        "My results\n" + replaced(both, "{\"type", "  { \"type")}) {
    EXPECT_EQ(compare({text}).only("difference").number("total"), 5) << text;
  }
}

TEST_F(Comparison, NamesADamagedRecordAndKeepsTheRest) {
  for (const std::string& damaged :
       {count_of("branches", "1.5"), count_of("branches", "1,2", "'doses':{'faults':{'samples':[1]}}"),
        count_of("branches", "1").substr(0, 50)}) {
    const Results results =
        compare({kJoinBaseline, machine("linux") + count_of("instructions", "1005") + damaged});
    EXPECT_EQ(results.status, 1);
    EXPECT_TRUE(has(results.errors, "2, line 3"));
    EXPECT_EQ(results.only("difference").number("total"), 5);
  }
}

TEST_F(Comparison, RefusesBadUsage) {
  EXPECT_TRUE(is_refusal(compare({kJoinBaseline}), "name a second file"));
  EXPECT_TRUE(is_refusal(compare({kJoinBaseline, "Dear diary\n"}), "2 holds no results"));
  EXPECT_TRUE(is_refusal(compare({kJoinBaseline, replaced(kJoinBaseline, "\"format\":1", "\"format\":2")}),
                         "format"));
  EXPECT_TRUE(
      is_refusal(compare({kJoinBaseline, kJoinBaseline}, {"--html", "./1"}), "would overwrite an input"));
  EXPECT_EQ(read_text(folder / "1"), kJoinBaseline);
}

}  // namespace
}  // namespace barecount::testing
