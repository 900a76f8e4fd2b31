// Debian's Linux on the model. A boot is dear, so each runs several programs.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/linux/programs.h"
#include "tests/support/assemble.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

// Long enough for the timer to interrupt it several times.
constexpr int64_t kTurns = 20'000'000;

// 1 + 2 * kTurns instructions and then the exit; it also writes to one fresh page.
std::string fresh_loop() {
  return "mov ecx, " + std::to_string(kTurns) + "\n.turn: dec ecx\njnz .turn\nmov byte [fresh], 1\nEXIT 0\n" +
         "section .bss\nfresh: resb 4096";
}

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

void save(const Path& file, const std::vector<Record>& records) {
  std::string lines;
  for (const Record& record : records) lines += record.json() + '\n';
  write_file(file, lines);
}

std::vector<Record> differences(const std::vector<Record>& baseline, const std::vector<Record>& under_linux) {
  const TemporaryFolder folder;
  save(folder / "no-os", baseline);
  save(folder / "linux", under_linux);
  return results_of("compare", {folder / "no-os", folder / "linux"}).all("difference");
}

class OnModel : public ::testing::TestWithParam<const char*> {
 protected:
  TemporaryFolder folder_;
};

using Explained = OnModel;

TEST_P(Explained, LinuxCountsMoreAndNothingStaysUnexplained) {
  const Words selection{"pages",
                        assemble(folder_ / "fresh", 64, fresh_loop()),
                        assemble(folder_ / "regions", 32, kTwoRegions),
                        compile(folder_ / "glibc", {"gcc", "-static"}, kShowsSurroundings),
                        compile(folder_ / "i386", {"gcc", "-static", "-m32"}, kShowsSurroundings),
                        compile(folder_ / "musl", {"musl-gcc", "-static"}, kShowsSurroundings),
                        "-e",
                        "instructions,branches",
                        "-r",
                        "2"};
  Results baseline = run_on(GetParam(), selection + Words{"determinism"});
  const Results under_linux = results_of("linux", selection + Words{"--model", GetParam()});
  ASSERT_EQ(under_linux.status, 0) << under_linux.errors;
  EXPECT_EQ(under_linux.only("machine").text("source"), "linux-on-model");
  EXPECT_EQ(dose(under_linux.count("fresh", "instructions"), "interrupts").text("how"), "the CPU's event");

  const std::vector<Record> all = differences(baseline.records, under_linux.records);
  EXPECT_EQ(all.size(), 2U * 7);  // `regions` has two.
  for (const Record& difference : all) {
    EXPECT_GT(difference.number("total"), 0) << difference.json();
    EXPECT_EQ(difference.number("worst_unexplained"), 0) << difference.json();
  }

  // Without the effect of a fault, each fault's one instruction or branch must stay in the open.
  std::erase_if(baseline.records, [](const Record& record) {
    return record.text("cause") == "faults" || record.text("study") == "faults";
  });
  const std::vector<Record> partial = differences(baseline.records, under_linux.records);
  EXPECT_EQ(partial.size(), all.size());
  for (const Record& difference : partial) {
    const Record count =
        under_linux.count(difference.text("benchmark"), difference.text("event"), difference.text("region"));
    EXPECT_EQ(difference.number("worst_unexplained"),
              std::ranges::max(dose(count, "faults").numbers("samples")))
        << difference.json();
  }
}

INSTANTIATE_TEST_SUITE_P(Linux, Explained, ::testing::Values("phenom", "skylake"));

// TCG takes its pops for the kernel's, which SMAP would forbid.
constexpr const char* kFarReturn = "mov eax, cs\npush rax\nlea rax, [rel .on]\npush rax\nretfq\n.on: EXIT 0";

using Exact = OnModel;

TEST_P(Exact, LinuxsOwnDriverReadsTheTrueCounts) {
  const Results run = results_of(
      "linux", {assemble(folder_ / "fresh", 64, fresh_loop()), assemble(folder_ / "regions", 64, kTwoRegions),
                compile(folder_ / "dynamic", {"gcc"}, kShowsSurroundings),
                assemble(folder_ / "far", 64, kFarReturn), "--model", GetParam(), "-r", "1", "-e",
                "instructions,branches,conditional-branches,far-branches,cycles,page-faults"});
  ASSERT_EQ(run.status, 0) << run.errors;
  expect_samples(run.count("fresh", "instructions"), 1 + 2 * kTurns + 1 + 3);
  expect_samples(run.count("far", "instructions"), 5 + 3);
  expect_samples(run.count("fresh", "branches"), kTurns + 1);
  expect_samples(run.count("fresh", "conditional-branches"), kTurns);
  expect_samples(run.count("fresh", "far-branches"), 1);
  EXPECT_EQ(run.count("fresh", "cycles").text("status"), "unsupported");

  expect_samples(run.count("regions", "instructions", "touch"), 3 + 4);
  expect_samples(run.count("regions", "page-faults", "touch"), 3 + 4);
  const Record calls = run.count("regions", "branches", "call");
  expect_samples(calls, 5);
  expect_samples(dose(calls, "syscalls"), 5);  // The start marker's return is in its calibrated cost.
  EXPECT_TRUE(has(dose(calls, "syscalls").text("how"), "tracepoint"));
  EXPECT_EQ(run.only("machine").text("speclockmap"),
            std::string_view{GetParam()}.starts_with("zen") ? "true" : "");
  EXPECT_EQ(run.program("dynamic").text("output"), "[dynamic] environment yes, vDSO yes");
}

INSTANTIATE_TEST_SUITE_P(Linux, Exact, ::testing::Values("zen4,miscounts=off", "alderlake-p,miscounts=off"));

// Intel's taken-branch event skips the markers' system calls, and its other events count each return.
TEST(MarkersUnderLinux, CostWhatTheyAreMeasuredToCost) {
  const TemporaryFolder folder;
  const Path empty = assemble(folder / "marked", 64, R"(
%include "bench/barecount.h"
%rep 3
  BARECOUNT_BEGIN "empty"
  BARECOUNT_END
%endrep
  EXIT 0)");
  const Results run =
      results_of("linux", {empty, "--asm", "add rax, rbx; jmp 1f; 1:", "--unroll", "100", "--model",
                           "skylake", "-e", "taken-branches,instructions - interrupts"});
  ASSERT_EQ(run.status, 0) << run.errors;
  expect_samples(run.count("marked", "taken-branches", "empty"), 0);
  expect_samples(run.count("marked", "instructions - interrupts", "empty"), 0);
  expect_samples(run.count("asm", "taken-branches", "copies"), 100);
  EXPECT_EQ(run.count("asm", "instructions - interrupts", "copies").text("per_copy"), "2");
  EXPECT_EQ(run.all("count").size(), 2U * 2);  // A snippet has only its copies.
}

// No Linux passes bit 19, pin control, to an AMD counter: AMD64_RAW_EVENT_MASK in asm/perf_event.h.
// The option `recode` leaves nothing at the usual code of taken branches, as a hypervisor's filter does.
TEST(CutOrFilteredCodes, AreUnsupportedAlone) {
  const Results run = results_of("linux", {"loop", "-r", "1", "-e", "branches,r800c0,taken-branches", "--model",
                                           "phenom,miscounts=off,recode=taken-branches:0x7ec2"});
  EXPECT_EQ(run.count("loop", "r800c0").text("status"), "unsupported");
  EXPECT_TRUE(has(run.count("loop", "r800c0").text("reason"), "would cut code 0x800c0 to 0xc0"));
  EXPECT_EQ(run.count("loop", "taken-branches").text("status"), "unsupported");
  EXPECT_TRUE(has(run.count("loop", "taken-branches").text("reason"), "reads 0 on a known loop"));
  expect_samples(run.count("loop", "branches"), 1'000'001);
}

TEST(DeadCounters, AreUnsupportedAndNeverZero) {
  const Results run = results_of("linux", {"empty", "-e", "branches", "--model", "ideal,dead-counter=all"});
  EXPECT_EQ(run.count("empty", "branches").text("status"), "unsupported");
  EXPECT_TRUE(has(run.count("empty", "branches").text("reason"), "stands still"));
  EXPECT_EQ(run.count("empty", "page-faults").numbers("samples").size(), 3U);
}

}  // namespace
}  // namespace barecount::testing
