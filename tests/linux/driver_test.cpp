// What the runner decides about Linux's PMU driver, against made-up sysfs folders and readings.
#include <gtest/gtest.h>

#include "host/linux/driver.h"
#include "host/linux/interrupt_proof.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

using under_linux::InterruptTrial;

class Sysfs : public ::testing::Test {
 protected:
  void add(const std::string& source, const std::map<std::string, std::string>& files) {
    for (const auto& [name, line] : files) {
      create_directories((folder_ / source / name).parent_path());
      write_file(folder_ / source / name, line + '\n');
    }
  }
  auto driver(unsigned core) const { return under_linux::find_driver(folder_.path(), core); }

  TemporaryFolder folder_;
};

TEST_F(Sysfs, GivesEachCoreThePmuThatListsIt) {
  add("cpu_core", {{"type", "4"}, {"cpus", "0-5"}});
  add("cpu_atom", {{"type", "10"}, {"cpus", "6-13,20"}});
  add("cpu_lowpower", {{"type", "11"}, {"cpus", "14-15"}});
  add("cstate_core", {{"type", "12"}, {"cpus", "0-20"}});
  for (const auto& [core, type] : {std::pair{0U, 4U}, {5, 4}, {6, 10}, {20, 10}, {14, 11}, {15, 11}})
    EXPECT_EQ(driver(core).value().type, type) << core;
  EXPECT_FALSE(driver(16));
}

TEST_F(Sysfs, HasOnePmuOrNoneOnOtherCpus) {
  add("software", {{"type", "1"}});
  EXPECT_FALSE(driver(0));
  add("cpu", {{"type", "4"}, {"caps/pmu_name", "skylake"}});
  EXPECT_EQ(driver(255).value().name, "skylake");
  EXPECT_FALSE(under_linux::find_driver(folder_ / "missing", 0));
}

TEST_F(Sysfs, RefusesACodeWithBitsOutsideTheFormats) {
  add("cpu", {{"type", "4"},
              {"format/event", "config:0-7"},
              {"format/umask", "config:8-15"},
              {"format/inv", "config:23"},
              {"format/offcore_rsp", "config1:0-63"}});
  EXPECT_TRUE(driver(0).value().accepts(0x80'FFFF).ok());
  EXPECT_FALSE(driver(0).value().accepts(0x1'0000'00C0).ok());
  EXPECT_TRUE(
      has(std::string{driver(0).value().accepts(0x100'0000'11C4).reason()}, "0x100000011c4 to 0x11c4"));
  EXPECT_TRUE(driver(0).value().accepts(SecondRegister{0x1A6, 0x1'0001}).ok());
  EXPECT_FALSE(driver(0).value().accepts(SecondRegister{0x3F7, 0x11}).ok());
  add("cpu", {{"format/umask", "config:8-15,40-47"}});
  EXPECT_TRUE(driver(0).value().accepts(0x100'0000'11C4).ok());
}

TEST(OpeningOrder, StartsWithTheEventsThatFitFewestCounters) {
  const Assignment pass[] = {
      {4, {0xC4, 0xFF}}, {5, {0xC5, 0xFF}}, {1, {0x500'05A3, 0xF}}, {0, {0x04A4, 0x1}}, {6, {0xC4, 0xFF}}};
  EXPECT_EQ(under_linux::opening_order(pass), (std::vector<uint64_t>{0x04A4, 0x500'05A3, 0xC4, 0xC5}));
}

// The core takes `hertz` interrupts, of which the task meets its share, and one more around the spin.
std::string verdict_on(double counts_each, int64_t hertz, double share = 1) {
  const auto [proved, stands_still] = under_linux::prove_interrupt_event([&](std::chrono::milliseconds time) {
    const int64_t taken = hertz * time.count() / 1000;
    return InterruptTrial{static_cast<int64_t>(counts_each * share * static_cast<double>(taken)), taken + 1,
                          taken, share};
  });
  return proved.ok() ? "proved" : std::string{proved.reason()} + (stands_still ? ": dead" : "");
}

TEST(InterruptProof, PassesOnlyAnEventThatFollowsProcInterrupts) {
  EXPECT_EQ(verdict_on(1, 100), "proved");
  EXPECT_EQ(verdict_on(1, 1000, 0.25), "proved");
  EXPECT_EQ(verdict_on(0, 1000), "it read 0 while /proc/interrupts gained 512: dead");
  EXPECT_EQ(verdict_on(0.25, 1000), "it read 128 while /proc/interrupts gained 512");
  EXPECT_EQ(verdict_on(2, 1000), "it read 64 while /proc/interrupts gained only 33");
  EXPECT_EQ(verdict_on(0, 4), "this core takes too few interrupts to try it");
  EXPECT_TRUE(has(verdict_on(1, 4), "too few interrupts"));
}

}  // namespace
}  // namespace barecount::testing
