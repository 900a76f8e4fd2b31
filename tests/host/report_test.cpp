#include "tests/host/logs.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

Results report_on(const std::string& record, const Words& options = {}) {
  return read_log(log_of({kMachine, record, kEnd}), options);
}

std::string count_with(const std::string& fields) {
  return R"({"type":"count","benchmark":"b","event":"e",)" + fields + "}";
}

TEST(Report, ShowsEachVerdictWithItsSourceAndSamples) {
  const std::string table = read_log(whole_log()).output;
  EXPECT_TRUE(has(table, "benchmark event expected measured difference verdict source samples\n"));
  EXPECT_TRUE(has(table, "loop instructions 2,000,004 2,000,004 0 exact hardware 3\n"));
  EXPECT_TRUE(has(table, "loop branches 1,000,001 1,000,003 +2 offset hardware 2\n"));
}

TEST(Report, ShowsSpreadCostDisturbancesAndCaveats) {
  const std::string table =
      report_on(
          count_with(
              R"("samples":[1500,1000,1200],"status":"varies","cost_range":[30,45],"caveat":"counts~uops",)"
              R"("disturbed":[{"raw":9,"smis":1,"nmis":0}],"disturbed_total":70)"))
          .output;
  EXPECT_TRUE(has(
      table,
      "b e - 1,200 - varies hardware 3 median of 1,000 to 1,500; not corrected: includes a cost of 30 to 45; "
      "70 disturbed samples set aside (SMI); [1]\n"));
  EXPECT_TRUE(has(table, "[1] counts uops\n"));
}

TEST(Report, ShowsAParameterAndWhatWasSubtracted) {
  const auto row_with = [](const std::string& fields) {
    return report_on(count_with(R"("samples":[7,7],"status":"repeatable",)" + fields)).output;
  };
  EXPECT_TRUE(has(row_with(R"("parameters":{"lines":300},"raw":[9,9],"correction":2)"),
                  "2 lines=300; corrected by -2\n"));
  EXPECT_TRUE(has(row_with(R"("raw":[9,8])"), "hardware 2 corrected\n"));
  EXPECT_TRUE(has(row_with(R"("raw":[7,7],"correction":0)"), "hardware 2\n"));
}

TEST(Report, ShowsTheLowerOfTwoMiddleSamples) {
  EXPECT_TRUE(has(report_on(count_with(R"("samples":[40,10,30,20],"status":"varies","expected":15)")).output,
                  "b e 15 20 +5 varies hardware 4 median of 10 to 40\n"));
}

TEST(Report, DoesNotClaimThatOneSampleRepeats) {
  const Results one = report_on(count_with(R"("samples":[7],"status":"repeatable")"));
  EXPECT_TRUE(has(one.output, "b e - 7 - one sample hardware 1\n"));
  EXPECT_EQ(one.only("count").text("status"), "repeatable");
  EXPECT_TRUE(has(report_on(count_with(R"("samples":[1.5],"unit":"msec","status":"repeatable")")).output,
                  "b e - 1.5 - one sample"));
  EXPECT_TRUE(
      has(report_on(count_with(R"("samples":[7,7],"status":"repeatable")")).output, "7 - repeatable"));
  EXPECT_TRUE(
      has(report_on(count_with(R"("samples":[7],"expected":7,"status":"exact")")).output, "7 0 exact"));
}

// Event 0x3C is unhalted core cycles, which the model does not count.
TEST(Report, LeavesNoFigureInARefusedCount) {
  const std::string figures =
      R"("code":"0x3c","raw":[2111],"baseline":[1111],"copies":1000,"per_copy":1,"correction":11,)"
      R"("cost_range":[11,111],"skids":[11],"doses":{"faults":{"samples":[11]}},"disturbed":[{"raw":11}],)";
  const std::string model =
      R"({"type":"machine","format":1,"source":"model","vendor":"GenuineIntel","family":6,"model":94})";
  for (const auto& [outcome, machine] : std::map<std::string, std::string>{
           {R"("samples":[1000],"status":"repeatable")", model},
           {R"("samples":[],"status":"unsupported","reason":"no")", kMachine},
           {R"("samples":[1000],"status":"failed","reason":"no")", kMachine}}) {
    const Results results = read_log(log_of({machine, count_with(figures + outcome), kEnd}));
    EXPECT_EQ(results.only("count").fields(), (Words{"type", "run", "benchmark", "conditions", "event",
                                                     "code", "samples", "status", "reason"}));
    EXPECT_EQ(results.only("count").text("samples"), "[]");
    EXPECT_TRUE(has(results.output, "b e - - - " + results.only("count").text("status")));
    EXPECT_FALSE(has(results.output, "per copy"));
  }
}

TEST(Report, NamesRegionCoreAndConditions) {
  EXPECT_TRUE(has(report_on(count_with(R"("samples":[1],"status":"repeatable","region":"marked","core":1,)"
                                       R"("core_type":"efficient","conditions":{"pages":"2m"})"))
                      .output,
                  "b [marked, core 1, pages=2m] e"));
}

TEST(Report, KeepsAProgramsTextFromSteeringTheTerminal) {
  const std::string table =
      report_on(
          R"({"type":"program","benchmark":"a\u001b[2J","output":"one\u000atwo\u0007\u00c2\u009b\u00ff",)"
          R"("output_bytes":70000,"unserved":[{"name":"getpid","number":39,"calls":2}]})")
          .output;
  EXPECT_TRUE(has(table, "a\\x1b[2J got ENOSYS from getpid #39 (2 calls)"));
  EXPECT_TRUE(has(table, "wrote 70,000 bytes, which start:\n | one\n | two\\x07\\x9b\uFFFD\n"));
}

TEST(Report, FailsOnlyWithCheckWhenACountIsNotExact) {
  EXPECT_EQ(report_on(kOffsetCount).status, 0);
  EXPECT_EQ(report_on(kExactCount, {"--check"}).status, 0);
  const Results offset = report_on(kOffsetCount, {"--check"});
  EXPECT_EQ(offset.status, 1);
  EXPECT_TRUE(offset.output.ends_with("\nFAIL: loop, branches: offset by +2 (1 of 1 check failed)\n"));

  const std::string unsupported = R"("samples":[],"status":"unsupported","reason":"no~such~event")";
  EXPECT_EQ(read_log(log_of({kMachine, kExactCount, count_with(unsupported), kEnd}), {"--check"}).status, 0);
  EXPECT_EQ(report_on(count_with(unsupported + R"(,"expected":0)"), {"--check"}).status, 1);
}

TEST(Report, FailsWhenABenchmarkOrThePlanDid) {
  const Results failed = report_on(count_with(R"("samples":[],"status":"failed","reason":"exit~status~3")"));
  EXPECT_EQ(failed.status, 1);
  EXPECT_TRUE(has(failed.output, "exit status 3"));
  const Results mistake = report_on(R"({"type":"error","text":"unknown~keyword","line":4})");
  EXPECT_EQ(mistake.status, 1);
  EXPECT_TRUE(has(mistake.errors, "line 4 of the plan: unknown keyword"));
}

TEST(Report, GivesThePmusReasonAndDoesNotPassACheckOfNothing) {
  const Results results = report_on(R"({"type":"pmu","core":0,"reason":"no~PMU:~enable~it"})", {"--check"});
  EXPECT_TRUE(has(results.output, "no PMU: enable it"));
  EXPECT_EQ(results.status, 1);
}

TEST(Report, PlotsTwoSnippetsThatStartAlikeApartAndNamesThemWhole) {
  const std::string start = R"(add~rax,~rbx\u003b~add~rax,~rbx\u003b~add~rax,~rbx\u003b~)";
  Words records{kMachine};
  for (const char* last : {"nop", "pause"}) {
    for (const int copies : {5, 9}) {
      records.push_back(fmt::format(
          R"({{"type":"count","benchmark":"{0}","name":"asm","event":"e","snippet":"{1}{2}","samples":[{3}],)"
          R"("status":"repeatable","swept_values":[{{"value":"add..."}},{{"name":"unroll","value":"{3}"}}]}})",
          fmt::format("asm~({})", records.size()), start, last, copies));
    }
  }
  records.emplace_back(kEnd);
  const std::string page = read_log(log_of(records), {"--html", "-"}).output;
  for (const char* last : {"nop", "pause"}) {
    EXPECT_TRUE(has(
        page, fmt::format("e against unroll</strong><br>asm [add rax, rbx; add rax, rbx; add rax, rbx; {}]<",
                          last)));
  }
}

TEST(Report, LeavesStandardOutputToTheRecordsWhenAsked) {
  const TemporaryFolder folder;
  write_file(folder / "log", whole_log());
  const Finished read = barecount({"read", folder / "log", "-o", "-"});
  EXPECT_EQ(parse_json_lines(read.output).size(), 4);
  EXPECT_TRUE(has(read.errors, "exact"));
}

}  // namespace
}  // namespace barecount::testing
