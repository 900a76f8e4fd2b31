#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "tests/studies/findings.h"

namespace barecount::testing {
namespace {

Record overflow(const std::string& cpu, const std::string& event) {
  return the(run_on(cpu, {"overflow", "-r", "3", "-e", event}), "finding", {{"due", "6"}});
}

class Overflow : public ::testing::TestWithParam<std::string> {};

// The model's own skid is a few blocks, each of a few instructions.
TEST_P(Overflow, ComesEachTimeAndShowsItsSkid) {
  const Record finding = overflow(GetParam() + ",skid=500", "instructions");
  EXPECT_EQ(finding.number("missed"), 0);
  EXPECT_GE(finding.number("largest_skid"), 500);
  EXPECT_LT(finding.number("largest_skid"), 900);
}

// A fixed counter, a 32-bit write, AMD's two kinds of control, and NetBurst.
INSTANTIATE_TEST_SUITE_P(On, Overflow, ::testing::Values("skylake", "coreduo", "phenom", "zen4", "pentium4"),
                         [](const auto& test) { return test.param; });

TEST(LostOverflows, AreCounted) {
  EXPECT_EQ(overflow("skylake,lose-overflow-every=3", "conditional-branches").number("missed"), 6 / 3);
}

// A turn of `mixed` has 8 instructions. A guest that ran on during a pause would skid by several turns.
TEST(Skid, DoesNotGrowWithCtrlZ) {
  using namespace std::chrono_literals;
  const TemporaryFolder folder;
  write_file(folder / "my.plan",
             "study overflow\nevents instructions\nsamples 2\nparam turns=2000000\n"
             "with overflow=15000000\nrun mixed\n");
  Process run{{{command_path(), "run", "my.plan", "--cpu", "skylake", "-o", "-"}, {}, folder.path()}};
  std::string output;
  unsigned stops = 0;
  for (std::optional<std::string> more; (more = run.read(Clock::now() + 200ms)) != "";) {
    output += more.value_or("");
    if (more || output.find("\"pmu\"") == std::string::npos) continue;
    kill(run.id(), SIGTSTP);
    std::this_thread::sleep_for(2s);
    siginfo_t state{};
    waitid(P_PID, run.id(), &state, WSTOPPED | WNOHANG);
    stops += state.si_code == CLD_STOPPED ? 1 : 0;
    kill(run.id(), SIGCONT);
  }
  ASSERT_EQ(run.end(), 0) << run.errors();
  EXPECT_GT(stops, 0U);
  Results results;
  results.records = parse_json_lines(output);
  EXPECT_LE(the(results, "finding", {{"due", "2"}}).number("largest_skid"), 2 * 8);
}

}  // namespace
}  // namespace barecount::testing
