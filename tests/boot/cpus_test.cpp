#include "host/model/profile.h"
#include "tests/support/assemble.h"
#include "tests/support/command.h"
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

}  // namespace
}  // namespace barecount::testing
