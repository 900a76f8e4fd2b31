// --by-name and --max-change.
#include "tests/compare/fixtures.h"

namespace barecount::testing {
namespace {

std::string build(const std::string& hash, const std::string& samples, const std::string& more = "") {
  return machine("hardware", "'revision':2") +
         replaced(count_of("instructions", samples, more), "\"aa\"", '"' + hash + '"');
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

TEST_F(Comparison, ANameDoesNotJoinOtherWork) {
  for (const char* work : {"'arguments':['20']", "'inputs':'ff'", "'parameters':{'lines':200}"}) {
    const Results results = compare({build("aa", "2000"), build("bb", "2200", work)}, {"--by-name"});
    EXPECT_TRUE(results.records.empty()) << work;
    EXPECT_TRUE(has(results.output, "other arguments, inputs or parameters")) << work;
  }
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
