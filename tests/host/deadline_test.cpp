#include "host/system/deadline.h"

#include <sched.h>

#include <csignal>
#include <thread>

#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

using namespace std::chrono_literals;

// What the process is charged for half a second.
Clock::duration cost_for(const Process& process) {
  Deadline deadline{process.id(), 1h};
  std::this_thread::sleep_for(500ms);
  return 1h - deadline.charge(500ms);
}

Command after_a_word(const std::string& script, Words words = {}) {
  words.insert(words.end(), {"sh", "-c", "echo ready; " + script});
  return {words};
}

TEST(Deadline, RunsOutForAProcessThatSpinsOrSleeps) {
  EXPECT_THROW(run_to_end(after_a_word("while :; do :; done"), 1s), RunError);
  EXPECT_THROW(run_to_end({{"sleep", "600"}}, 1s), RunError);
}

TEST(Deadline, StandsStillForAStoppedProcess) {
  const Process sleeper{{{"sleep", "600"}}};
  kill(sleeper.id(), SIGSTOP);
  EXPECT_LT(cost_for(sleeper), 100ms);
}

// Beside a process of nice 0, one of nice 19 gets 15 parts in 1,039 of the core.
TEST(Deadline, ChargesNoWaitForACore) {
  const std::string core = std::to_string(sched_getcpu()), spin = "while :; do :; done";
  Process starved{after_a_word(spin, {"taskset", "-c", core, "nice", "-n", "19"})};
  ASSERT_EQ(starved.read(Clock::now() + kTimeLimit), "ready\n");
  Process rival{after_a_word(spin, {"taskset", "-c", core})};
  ASSERT_EQ(rival.read(Clock::now() + kTimeLimit), "ready\n");
  EXPECT_LT(cost_for(starved), 300ms);
}

}  // namespace
}  // namespace barecount::testing
