// --by-name and --max-change.
#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

std::string build(const std::string& hash, const std::string& samples, const std::string& more = "") {
  return machine("hardware", "'revision':2") + named("walk", hash, samples, more) + end_record();
}

TEST_F(Comparison, TwoBuildsTenPercentApartFailFiveAndPassFifteen) {
  const Words builds{build("aa", "2000"), build("bb", "2200")};
  const Results strict = compare(builds, {"--by-name", "--max-change", "5"});
  EXPECT_EQ(strict.status, 1);
  EXPECT_TRUE(has(strict.output, "walk instructions 2,000 2,200 +200 +10.00% past 5%"));
  EXPECT_FALSE(has(strict.output, "unexplained"));
  const Record difference = strict.only("difference");
  EXPECT_EQ(difference.text("percent") + difference.text("past_max_change"), "10true");
  EXPECT_EQ(difference.texts("traps"), Words{"different-builds"});
  for (const auto& [limit, status] :
       std::map<std::string, int>{{"15", 0}, {"10%", 0}, {"9.999", 1}, {"0", 1}})
    EXPECT_EQ(compare(builds, {"--by-name", "--max-change", limit}).status, status) << limit;
  EXPECT_EQ(compare({builds[1], builds[0]}, {"--by-name", "--max-change", "5"}).status, 1)
      << "a fall counts too";
  EXPECT_EQ(compare(builds, {"--by-name"}).status, 0);
}

TEST_F(Comparison, ALimitFailsWhereNothingWasCompared) {
  const Words builds{build("aa", "2000"), build("bb", "2000")};
  EXPECT_EQ(compare(builds).status, 0);
  EXPECT_EQ(compare(builds, {"--max-change", "5"}).status, 1);
  EXPECT_EQ(compare(builds, {"--max-change", "0", "--by-name"}).status, 0);
  const Results failed =
      compare({builds[0], replaced(build("bb", ""), "varies", "failed")}, {"--by-name", "--max-change", "5"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_TRUE(has(failed.output, "2,000 failed - - not compared"));
}

TEST_F(Comparison, AnyChangeFromZeroIsPastTheLimit) {
  const Results results =
      compare({build("aa", "0"), build("bb", "1")}, {"--by-name", "--max-change", "1000"});
  EXPECT_EQ(results.status, 1);
  EXPECT_TRUE(has(results.output, "+1 from 0"));
  EXPECT_FALSE(results.only("difference").has("percent"));
}

TEST_F(Comparison, TwoBuildsInOneFileAreNotSamplesOfOne) {
  const Results results =
      compare({build("aa", "2000") + build("bb", "2200") + build("aa", "2000")}, {"--by-name"});
  EXPECT_EQ(results.only("difference").number("total"), 200);
  EXPECT_EQ(results.only("difference").object("baseline").value().number("samples"), 2);
}

TEST_F(Comparison, TwoRunsInOneFileWithOtherLibrariesOrWorldsAreNotSamplesOfOne) {
  const auto run = [](const std::string& program, const std::string& count) {
    return whole_run(record("program", "'benchmark':'walk'," + program) + count_of("instructions", count));
  };
  const std::string usual = run("'libraries':[{'path':'/l','hash':'1'}]", "200");
  for (const char* program :
       {"'libraries':[{'path':'/l','hash':'2'}]", "'libraries':[{'path':'/l','hash':'1'}],'world':'linux'"}) {
    EXPECT_EQ(compare({usual + run(program, "10200")}).only("difference").number("total"), 10000);
    EXPECT_EQ(compare({usual, usual + run(program, "10200")}, {"--by-name", "--max-change", "5"}).status, 1);
  }
}

TEST_F(Comparison, ANameDoesNotJoinOtherWork) {
  for (const char* work : {"'arguments':['20']", "'inputs':'ff'", "'parameters':{'lines':200}"}) {
    const Results results = compare({build("aa", "2000"), build("bb", "2200", work)}, {"--by-name"});
    EXPECT_TRUE(results.records.empty()) << work;
    EXPECT_TRUE(has(results.output, "other arguments, inputs or parameters")) << work;
  }
}

TEST_F(Comparison, ANameJoinsASweepWhateverItsOrder) {
  const Results results = compare({bare_machine() + named("walk", "aa", "100", "'arguments':['1']") +
                                       named("walk (2)", "aa", "200", "'arguments':['2']") +
                                       named("walk (3)", "aa", "300", "'arguments':['3']"),
                                   bare_machine() + named("walk", "bb", "100", "'arguments':['1']") +
                                       named("walk (2)", "bb", "330", "'arguments':['3']")},
                                  {"--by-name", "--max-change", "5"});
  EXPECT_EQ(results.status, 1);
  EXPECT_TRUE(has(results.output, "-- 3 instructions 300 330 +30 +10.00% past 5%"));
  EXPECT_TRUE(has(results.output, "2 comparisons"));
}

TEST_F(Comparison, ProgramsThatOnlyTheirNumbersTellApartJoinInOrder) {
  const Results results = compare({whole_run(named("walk", "aa", "100") + named("walk (2)", "bb", "500")),
                                   whole_run(named("walk", "cc", "100") + named("walk (2)", "dd", "500"))},
                                  {"--by-name", "--max-change", "0"});
  EXPECT_EQ(results.status, 0);
  EXPECT_TRUE(has(results.output, "2 comparisons: 2 unchanged"));
}

TEST_F(Comparison, ANameJoinsSnippetsOfEquallyManyCopies) {
  const std::string ten = "'region':'copies','copies':10", hundred = "'region':'copies','copies':100";
  const std::string single = bare_machine() + named("asm", "cc", "200", hundred),
                    swept = bare_machine() + named("asm", "aa", "10", ten + ",'swept':'unroll=10'") +
                            named("asm (2)", "bb", "100", hundred + ",'swept':'unroll=100'");
  EXPECT_TRUE(
      compare({bare_machine() + named("asm", "aa", "10", ten), single}, {"--by-name"}).records.empty());
  EXPECT_EQ(compare({swept, single}, {"--by-name"}).only("difference").number("total"), 200 - 100);
  EXPECT_TRUE(has(
      compare({swept, bare_machine() + crashed("asm", "dd", "'swept':'unroll=100'")}, {"--by-name"}).output,
      "100 failed - - not compared"));
}

TEST_F(Comparison, ABuildThatCrashesFailsTheLimitInEachRegion) {
  const std::string sound = named("walk", "aa", "100", ""),
                    regions =
                        named("sort", "bb", "20", "'region':'a'") + named("sort", "bb", "30", "'region':'b'");
  const Words builds{whole_run(sound + regions), whole_run(sound + crashed("sort", "cc"))};
  const Results results = compare(builds, {"--by-name", "--max-change", "5"});
  EXPECT_EQ(results.status, 1);
  for (const char* text :
       {"sort [a] instructions 20 failed", "sort [b] instructions 30 failed", "2 counts failed"})
    EXPECT_TRUE(has(results.output, text));
  EXPECT_EQ(compare(builds, {"--by-name"}).status, 0);
}

TEST_F(Comparison, AMachineOnWhichAProgramWithRegionsCrashesDiffers) {
  Words files{bare_machine("broken") + crashed("sort", "bb")};
  for (const char* label : {"one", "two", "three"})
    files.push_back(bare_machine(label) + named("sort", "bb", "20", "'region':'a'"));
  const Results results = compare(files);
  for (const char* text : {"1 differ, 0 agree", "broken failed", "broken 1 1 "})
    EXPECT_TRUE(has(results.output, text));
}

TEST_F(Comparison, AFailureThatNoOtherMachineHasARowForIsStillNamed) {
  Words files{bare_machine("broken") + crashed("sort", "cc")};
  for (const char* label : {"one", "two", "three"})
    files.push_back(bare_machine(label) + named("walk", "bb", "20", ""));
  const Results results = compare(files);
  EXPECT_TRUE(has(results.output, "1 agree, 1 failed"));
  EXPECT_TRUE(has(results.output, "sort on broken instructions"));
}

TEST_F(Comparison, AnImportJoinsThePointOfASweepThatHasItsArguments) {
  const std::string first = bare_machine() + named("walk", "aa", "100", "'arguments':['1']"),
                    sweep = first + named("walk (2)", "aa", "300", "'arguments':['3']");
  const auto reading = [](const char* command) { return perf_stat("310 instructions:u\n", command); };
  EXPECT_EQ(compare({sweep, reading("./walk 3")}).only("difference").number("total"), 310 - 300);
  EXPECT_EQ(compare({sweep, reading("./walk 1")}).only("difference").number("total"), 310 - 100);
  EXPECT_EQ(compare({sweep, reading("./walk 1") + reading("./walk 3")}).records.size(), 2);
  const Results other = compare({sweep, reading("./walk 7")});
  EXPECT_TRUE(other.records.empty());
  EXPECT_TRUE(has(other.output, "other arguments"));
  EXPECT_TRUE(
      has(compare({first, reading("./walk 3")}).output, "the tool ran it with other arguments: walk 3"));
  EXPECT_FALSE(has(compare({first, reading("./walk 1")}).output, "other arguments"));
}

TEST_F(Comparison, OurOwnCsvKeepsItsVerdictsAndItsModel) {
  const std::string heading = "benchmark,event,value,status,source\n";
  EXPECT_EQ(counts_in(heading + "walk,instructions,5,estimate,import\nwalk,branches,,failed,model\n"),
            (Counts{{"instructions", "[5] estimate"}, {"branches", "[] failed"}}));
  const std::string csv = heading + "walk,instructions,5,exact,model\n",
                    count = count_of("instructions", "5");
  EXPECT_FALSE(has(compare({machine("model") + count, csv}).output, "against hardware"));
  EXPECT_TRUE(has(compare({machine("hardware") + count, csv}).output, "a model against hardware"));
  EXPECT_TRUE(has(compare({csv, csv}).output, "say nothing about silicon"));
}

TEST_F(Comparison, GivesTheTrueReasonWhyTwoFilesOfOneMachineDoNotJoin) {
  for (const auto& [other, reason] : std::map<std::string, std::string>{
           {build("bb", "1"), "has another hash; --by-name joins them"},
           {build("aa", "1", "'arguments':['20']"), "with other arguments or inputs"},
           {build("aa", "1", "'conditions':{'pages':'2m'}"), "under other conditions"},
           {build("aa", "1", "'region':'marked'"), "other regions"},
           {replaced(build("bb", "1"), "walk", "run"), "no other source ran this program"}}) {
    EXPECT_TRUE(has(compare({build("aa", "1"), other}).output, reason)) << other;
  }
  EXPECT_TRUE(has(
      compare({build("aa", "1", "'core_type':'efficient'"), build("aa", "1", "'core_type':'performance'")})
          .output,
      "on another type of core"));
  EXPECT_TRUE(compare({build("aa", "1", "'arguments':['10']") + build("aa", "2", "'arguments':['20']"),
                       build("aa", "2", "'arguments':['20']")})
                  .only("difference")
                  .number("total") == 0);
}

TEST_F(Comparison, RefusesALimitThatIsNoPercentage) {
  for (const char* limit : {"-5", "five", "2,5", "nan", "1e99"})
    EXPECT_TRUE(
        is_refusal(compare({build("aa", "1"), build("aa", "1")}, {std::string{"--max-change="} + limit}),
                   "a percentage"));
}

}  // namespace
}  // namespace barecount::testing
