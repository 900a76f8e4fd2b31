// The last line, the exit status and the TAP. Perl's prove is the examiner.
#include "host/render/checks.h"

#include <regex>

#include "host/system/invocation.h"
#include "tests/host/logs.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

Finished prove(const std::string& tap) {
  const TemporaryFolder folder;
  write_file(folder / "checks.tap", tap);
  return run_to_end({{"prove", "--norc", "--exec", "cat", folder / "checks.tap"}});
}

TEST(Tap, PassesAndFailsWithTheExitStatusAndTheLastLine) {
  const Results passed = read_log(log_of({kMachine, kExactCount, kEnd}), {"--tap", "-"});
  EXPECT_EQ(passed.status, 0);
  EXPECT_TRUE(passed.errors.ends_with("\nPASS: this PMU is sound (1 check)\n"));
  EXPECT_TRUE(has(prove(passed.output).output, "Result: PASS"));

  for (const std::string& log : {whole_log(), log_of({kMachine, kExactCount}), log_of({kMachine, kEnd})}) {
    const Results failed = read_log(log, {"--tap", "-"});
    EXPECT_EQ(failed.status, 1);
    EXPECT_TRUE(std::regex_search(failed.errors, std::regex{"\nFAIL: .*\n$"})) << failed.errors;
    const std::string proved = prove(failed.output).output;
    EXPECT_TRUE(has(proved, "Failed 1/"));
    EXPECT_FALSE(has(proved, "Parse errors"));
  }
}

TEST(Tap, TakesNoLineOrDirectiveFromAName) {
  for (const char* name :
       {"a # TODO", "a \\# TODO", "a \\\\# SKIP", "a\nok 2\n1..2", "a\rBail out!", "a\\", "# todo"}) {
    const Checks checks{name, {check_that(false, name, name), check_that(true, name, "")}};
    const std::string proved = prove(checks.tap()).output;
    EXPECT_TRUE(has(proved, "Failed 1/2 subtests")) << name;
    for (const char* forged : {"Parse errors", "TODO passed", "skipped", "Bailout"})
      EXPECT_FALSE(has(proved, forged)) << name;
  }
}

TEST(Tap, DoesNotPassWhenNothingWasChecked) {
  const Check skipped{"a", Check::Outcome::Skipped, "allowed"};
  for (const Checks& checks : {Checks{"fine"}, Checks{"fine", {skipped}}}) {
    EXPECT_EQ(checks.last_line(), "FAIL: nothing was checked");
    EXPECT_TRUE(has(prove(checks.tap()).output, "Result: FAIL"));
  }
  const Checks some{"fine", {skipped, check_that(true, "b", "")}};
  EXPECT_EQ(some.last_line(), "PASS: fine (1 check, 1 skipped)");
  EXPECT_TRUE(has(prove(some.tap()).output, "Result: PASS"));
}

TEST(Tap, AnEarlierPassDoesNotOutliveARefusedCommand) {
  const TemporaryFolder folder;
  EXPECT_EQ(read_log(log_of({kMachine, kExactCount, kEnd}), {"--tap", folder / "pmu.tap"}).status, 0);
  write_file(folder / "notes.txt", "mine");
  for (const char* name : {"pmu.tap", "notes.txt"})
    EXPECT_EQ(barecount({"read", folder / "missing.jsonl", "--tap", folder / name}).status, 2);
  EXPECT_TRUE(has(prove(read_text(folder / "pmu.tap")).output, "Bailout called"));
  EXPECT_EQ(read_text(folder / "notes.txt"), "mine");
}

TEST(Page, StartsWithItsOriginAndVerdict) {
  const std::string page = read_log(whole_log(), {"--check", "--html", "-"}).output;
  const std::string version{trim(barecount({"--version"}).output)};
  EXPECT_TRUE(std::regex_search(
      page, std::regex{version + R"(.* \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ .* barecount read .*--check)"}));
  EXPECT_LT(page.find("FAIL: loop, branches: offset"), page.find("<h2>"));
  EXPECT_FALSE(has(read_log(whole_log(), {"--html", "-"}).output, "FAIL"));
  EXPECT_TRUE(has(read_log(log_of({kMachine, kExactCount}), {"--html", "-"}).output, "FAIL: run "));
}

TEST(Invocation, LeavesOutTheValuesOfEnv) {
  EXPECT_EQ(
      Invocation::of({"run", "--env", "KEY=a=secret", "--env=B=secret", "--param", "n=1", "a b"}).command,
      "barecount run --env KEY=... --env=B=... --param n=1 'a b'");
}

}  // namespace
}  // namespace barecount::testing
