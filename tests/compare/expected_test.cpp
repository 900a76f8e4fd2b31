// --expected, and what an import's modifiers mean for an explanation.
#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

const std::string kStudy =
    machine("hardware") + all_effects() + count_of("instructions", "5", "'study':'faults'");
const std::string kReading =
    perf_stat("  10000000514  instructions:u\n  77  branches:u\n  1  page-faults:u\n", "./mine $x");
const Words kTenBillion{"--expected", "10000000000"};

TEST_F(Comparison, ExplainsAnyProgramAgainstItsArithmetic) {
  const Results results = compare({kReading, kStudy}, kTenBillion);
  EXPECT_EQ(results.status, 0);
  const Record difference = results.only("difference");
  EXPECT_EQ(difference.number("total"), 514);
  EXPECT_EQ(difference.text("causes"), R"({"faults":1})");
  EXPECT_EQ(difference.text("consistent_with"), R"({"interrupts":512,"entry":true})");
  EXPECT_FALSE(has(results.output, "No partner"));
  // 0xC8 is HW_INT_RCV on the Core 2.
  EXPECT_TRUE(has(results.output, "`perf stat -e instructions:u,page-faults:u,r00c8:u -- ./mine '$x'`"));

  const Results settled =
      compare({kStudy, perf_stat("  10000000514  instructions:u\n  1  page-faults:u\n  512  r00c8:u\n")},
              kTenBillion);
  EXPECT_EQ(settled.only("difference").text("causes"), R"({"interrupts":512,"faults":1})");
  EXPECT_FALSE(has(settled.output, "perf stat -e"));
}

// AMD's LsIntTaken is 0x2C, and Intel's HW_INTERRUPTS.RECEIVED is 0xCB with the mask 1.
TEST_F(Comparison, NamesTheInterruptEventOfThatCpu) {
  const auto advice = [&](const std::string& core, const std::string& effect_fields) {
    const std::string study =
        replaced(machine("hardware"), "Core 2", core) + effect("interrupts", "1", effect_fields);
    return compare({kReading, study}, kTenBillion).output;
  };
  EXPECT_TRUE(has(advice("Zen 3", "'exact':true"), "page-faults:u,r002c:u --"));
  EXPECT_TRUE(has(advice("Golden Cove", "'exact':true,'core_type':'performance'"), ",cpu_core/r01cb/u --"));
  EXPECT_TRUE(has(advice("NetBurst", "'exact':true"), "NetBurst has no event for interrupts"));
}

TEST_F(Comparison, SaysWhatWasNotMeasured) {
  const Results results = compare({kReading}, kTenBillion);
  EXPECT_EQ(results.only("difference").number("unexplained"), 514);
  EXPECT_TRUE(has(results.output, "interrupts and page faults on this event was not measured"));
  EXPECT_TRUE(has(results.output, "`barecount image determinism -e instructions "));
}

TEST_F(Comparison, ReadsAnExpectationAsPeopleWriteIt) {
  for (const char* count : {"10,000,000,000", "10.000.000.000", "1e10", "instructions=10_000_000_000"})
    EXPECT_EQ(compare({kReading}, {"--expected", count}).only("difference").number("total"), 514) << count;
  EXPECT_EQ(compare({kReading}, {"--expected", "PAPI_BR_INS=70"}).only("difference").number("total"), 7);
  EXPECT_EQ(compare({kReading}, {"--expected", "branches=70", "--expected", "1e10"}).records.size(), 2U);
  EXPECT_EQ(compare({perf_stat("  77  branches\n  3  faults\n")}, {"--expected", "70"})
                .only("difference")
                .number("total"),
            7);
  for (const char* count : {"1.000", "2.5", "ten", "", "1e19", "99999999999999999999"})
    EXPECT_TRUE(is_refusal(compare({kReading}, {"--expected", count}), "a whole count")) << count;
}

TEST_F(Comparison, RefusesAnExpectationThatCouldMeanTwoThings) {
  EXPECT_TRUE(is_refusal(compare({perf_stat("  7  branches\n  9  cycles\n")}, kTenBillion),
                         "EVENT=N, with branches or cycles"));
  EXPECT_TRUE(is_refusal(compare({kReading}, {"--expected", "loads=5"}), "no file has a count of loads"));
  EXPECT_TRUE(is_refusal(compare({kReading, perf_stat("  7  instructions\n")}, kTenBillion),
                         "here are mine and walk"));
  EXPECT_TRUE(is_refusal(compare({kStudy}, kTenBillion), "needs a reading"));
  const Words two_machines{kReading, kStudy, machine("hardware", "'label':'other'") + effect("faults", "3")};
  EXPECT_TRUE(is_refusal(compare(two_machines, kTenBillion), "choose one with --baseline"));
  EXPECT_EQ(
      compare(two_machines, {"--expected", "1e10", "--baseline", "3"}).only("difference").text("causes"),
      R"({"faults":3})");
}

TEST_F(Comparison, KeepsOtherModesOutOfAUserCount) {
  const Results results = compare(
      {machine("hardware") + count_of("instructions", "1000"),
       perf_stat("  1  instructions:k\n  2  instructions:h\n  3  instructions:G\n  4  cpu/instructions/uG\n"
                 "  1005  instructions:pp\n")});
  EXPECT_EQ(results.only("difference").objects("by_sample").size(), 1U);
  EXPECT_EQ(results.only("difference").number("total"), 5);
}

TEST_F(Comparison, FaultsOfBothRingsOnlyBoundThoseOfUserMode) {
  const Results results =
      compare({kStudy, perf_stat("  1006  instructions:u\n  3  page-faults\n  2  r00c8:u\n")},
              {"--expected", "1000"});
  EXPECT_EQ(results.only("difference").text("causes"), R"({"interrupts":2})");
  EXPECT_TRUE(has(results.output,
                  "4 unexplained (consistent with 3 page faults and entry; at most 3 by page-faults)"));
}

TEST_F(Comparison, TakesNoEffectsFromAModelWithOtherOptions) {
  const std::string plain = machine("model", "'revision':2") + count_of("instructions", "1000");
  const std::string odd =
      machine("model", "'revision':2,'options':['miscount=instructions:faults:7']") + effect("faults", "7");
  const Record difference =
      compare({plain, odd, perf_stat("  1006  instructions:u\n  3  page-faults:u\n")}).only("difference");
  EXPECT_EQ(difference.number("unexplained"), 6);
}

}  // namespace
}  // namespace barecount::testing
