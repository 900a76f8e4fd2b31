#include <gmock/gmock.h>

#include "host/model/profile.h"
#include "tests/support/assemble.h"
#include "tests/support/command.h"
#include "tests/support/event_lists.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace barecount::testing {
namespace {

void expect_exact_i386_counts(const std::string& cpu) {
  const TemporaryFolder folder;
  const Path program =
      assemble(folder / "p", 32, "mov ecx, 1000\nturn: dec ecx\njnz turn\nmov eax, 20\nint 0x80\nEXIT 0");
  const Results results = run_on(cpu, {program, "-e", "instructions,branches", "-r", "2"});
  SCOPED_TRACE(cpu);
  EXPECT_EQ(results.status, 0) << results.errors;
  EXPECT_NO_THROW(expect_samples(results.count("p", "instructions"), 1 + 2 * 1000 + 2 + 3));
  EXPECT_NO_THROW(expect_samples(results.count("p", "branches"), 1000 + 2));
}

TEST(Cpus, EveryProfileCountsAnI386ProgramExactly) {
  ASSERT_FALSE(model::profiles().empty());
  for (const model::Profile& profile : model::profiles()) expect_exact_i386_counts(profile.name);
}

TEST(Cpus, EveryDumpCountsAnI386ProgramExactly) {
  for (const Path& dump : sample_files("cpuid")) expect_exact_i386_counts(dump);
}

TEST(Cpus, TheK7SaysWhatItLacksAndCountsTheRest) {
  const TemporaryFolder folder;
  const Results results =
      run_on("k7", {"x87", assemble(folder / "wide", 64, "EXIT 0"), "-e", "PAPI_FP_INS,PAPI_TOT_INS"});
  EXPECT_EQ(results.status, 0) << results.errors;
  EXPECT_EQ(results.only("machine").text("kernel"), "i386");
  EXPECT_EQ(results.count("x87", "PAPI_FP_INS").text("status"), "unsupported");
  EXPECT_TRUE(has(results.output, "K7 has no floating-point event"));
  EXPECT_TRUE(has(results.output, "K8"));
  expect_samples(results.count("x87", "PAPI_TOT_INS"), 700'005);
  EXPECT_EQ(results.count("wide", "PAPI_TOT_INS").text("status"), "unsupported");
}

TEST(Cpus, TheK8AndThePentium4CountX87Work) {
  for (const char* cpu : {"k8", "pentium4"}) {
    const Results results = run_on(cpu, {"x87", "loop", "-e", "PAPI_FP_INS,PAPI_TOT_INS"});
    expect_samples(results.count("x87", "PAPI_FP_INS"), 500'000);
    expect_samples(results.count("loop", "PAPI_FP_INS"), 0);
  }
}

// The codes are those of rr's table of conditional-branch events.
TEST(Cpus, EachCoreOfAHybridHasItsOwnRowsAndCodes) {
  const Results results = run_on("hybrid", {"loop", "--core", "all", "-e", "conditional-branches"});
  std::map<std::string, std::string> codes;
  for (const Record& count : results.all("count")) {
    codes[count.text("core_type")] += count.text("code");
    expect_samples(count, 1'000'000);
  }
  EXPECT_EQ(codes, (decltype(codes){{"performance", "0x11c4"}, {"efficient", "0x7ec4"}})) << results.errors;
  EXPECT_TRUE(has(results.output, "loop [core 1] conditional-branches"));
}

// `loop` has a million conditional branches.
TEST(Cpus, TheVendorsNamesCountExactly) {
  SKIP_IF_EVENT_LISTS_ARE_OLD();
  for (const auto& [cpu, name] :
       {std::pair{"zen5", "ex_ret_cond"}, {"zen3", "ex_ret_cond"}, {"alderlake-e", "br_inst_retired.cond"}}) {
    const Record count = run_on(cpu, {"loop", "-r1", "-e", name}).count("loop", name);
    expect_samples(count, 1'000'000);
    EXPECT_EQ(count.text("status"), "exact") << cpu;
  }
}

// The codes are those of Intel's files.
TEST(Cpus, PantherLakesCoresCountTheirRenumberedBranches) {
  for (const char* cpu : {"pantherlake-p", "pantherlake-e"}) {
    const Results results = run_on(cpu, {"loop", "-r1", "-e", "conditional-branches,r11c4,r7ec4"});
    expect_samples(results.count("loop", "conditional-branches"), 1'000'000);
    EXPECT_EQ(results.count("loop", "conditional-branches").text("code"), "0x7c4");
    for (const char* old : {"r11c4", "r7ec4"})
      EXPECT_EQ(results.count("loop", old).text("status"), "unsupported");
  }
}

TEST(Cpus, ARangeFindsARecodedEvent) {
  const Results results =
      run_on("zen5,recode=conditional-branches:0x7ec2", {"loop", "-r1", "-e", "r7ec1-r7ec3,rd1"});
  expect_samples(results.count("loop", "r7ec2"), 1'000'000);
  for (const char* other : {"r7ec1", "r7ec3", "rd1"})
    EXPECT_EQ(results.count("loop", other).text("status"), "unsupported");
}

TEST(Cpus, AnEventKeepsToTheCountersThatIntelLists) {
  const char* const stalls = "CYCLE_ACTIVITY.STALLS_L3_MISS";
  const Results results =
      run_on("alderlake-p",
             {"empty", "-r1", "-e", std::string{"loads,stores,l1d-load-misses,l1d-replacements,"} + stalls});
  EXPECT_THAT(results.count("empty", stalls).text("counter"), ::testing::MatchesRegex("pmc[0-3]"));
}

// Through GRUB, as from a stick. The image itself must find the names of the CPU that it boots on.
TEST(Cpus, AnImageResolvesPatternsWithTheTablesThatItCarries) {
  const TemporaryFolder folder;
  create_directory(folder / "zen");
  write_file(folder / "mapfile.csv", "AuthenticAMD-26-44,v1,zen,core\n");
  write_file(folder / "zen/core.json", R"([{"EventName": "my.cond", "EventCode": "0xd1"}])");
  const Words selection{"loop", "-r1", "--event-data", folder.path(), "-e", "my.*,BR_INST_RETIRED.COND*"};
  Words words{"image", "-o", folder / "stick.img"};
  words.insert(words.end(), selection.begin(), selection.end());
  ASSERT_EQ(barecount(words).status, 0);
  const Results zen = run_on("zen5", {"--image", folder / "stick.img"});
  expect_samples(zen.count("loop", "my.cond"), 1'000'000);
  EXPECT_EQ(zen.count("loop", "BR_INST_RETIRED.COND*").text("status"), "unsupported");
  const Results intel = run_on("icelake", {"--image", folder / "stick.img", "--firmware", "uefi"});
  expect_samples(intel.count("loop", "BR_INST_RETIRED.COND"), 1'000'000);
  EXPECT_EQ(intel.count("loop", "my.*").text("status"), "unsupported");
}

TEST(Cpus, EachLineOfANanoBenchFileCountsOrIsUnsupportedAlone) {
  const TemporaryFolder folder;
  write_file(folder / "events.txt",
             "C0.00 RETIRED\nC6.01.TakenAlone FRONT\nB7.01.MSR_RSP0=0x10002.TakenAlone OFFCORE\n00.06.CTR=37 "
             "FIXED\n");
  const Results results =
      run_on("skylake", {"loop", "-r1", "-e", "page-faults,@" + (folder / "events.txt").string()});
  EXPECT_EQ(results.status, 0) << results.errors;
  expect_samples(results.count("loop", "RETIRED"), 2'000'004);
  for (const char* other : {"page-faults", "FRONT", "OFFCORE", "FIXED"})
    EXPECT_EQ(results.count("loop", other).text("status"), "unsupported") << other;
  EXPECT_EQ(results.count("loop", "OFFCORE").text("config1"), "0x10002");
}

}  // namespace
}  // namespace barecount::testing
