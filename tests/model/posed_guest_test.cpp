// The options that make the model pose as a guest. Register numbers are from Intel's and AMD's manuals.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "host/model/host_exit_source.h"
#include "host/model/simulated_core.h"
#include "tests/support/command.h"

namespace barecount::model {
namespace {

using ::testing::ElementsAre;

class PosedGuest {
 public:
  explicit PosedGuest(const std::string& name) : core_(find_profile(name), 0) {}

  void write(uint32_t msr, uint64_t value) { EXPECT_TRUE(core_.write_msr(msr, value)) << std::hex << msr; }
  void start_amd(uint32_t counter, uint64_t code) { write(0xC001'0200 + 2 * counter, 0x41'0000 | code); }

  // How far these counters move in 10 instructions, 5 vector operations and 3 exits.
  std::vector<uint64_t> moved(const std::vector<uint32_t>& counters) {
    std::vector<uint64_t> amounts;
    amounts.reserve(counters.size());
    for (const uint32_t counter : counters) amounts.push_back(core_.read_pmc(counter).value_or(0));
    core_.retire(
        {Tally{}.add({Work::Instruction}, 10).add({Work::VectorFlop}, 5).add({Work::HostExit}, 3), {}});
    for (size_t i = 0; i < counters.size(); ++i)
      amounts[i] = core_.read_pmc(counters[i]).value_or(0) - amounts[i];
    return amounts;
  }

 private:
  SimulatedCore core_;
};

TEST(HostCounters, ThoseEnabledLastStandStillUntilEnabledAgain) {
  PosedGuest guest{"zen2,miscounts=off,host-counters=2"};
  for (const uint32_t counter : {5U, 3U, 0U}) guest.start_amd(counter, 0xC0);
  EXPECT_THAT(guest.moved({0, 3, 5}), ElementsAre(0, 10, 10));
  guest.write(0xC001'020A, 0);
  EXPECT_THAT(guest.moved({0, 3, 5}), ElementsAre(0, 10, 0));
  guest.write(0xC001'0200, 0);
  guest.start_amd(0, 0xC0);
  EXPECT_THAT(guest.moved({0, 3, 5}), ElementsAre(10, 10, 0));
}

TEST(HostCounters, AGlobalEnableServesTheLowestAndEveryFixedCounter) {
  PosedGuest guest{"skylake,host-counters=2"};
  guest.write(0x38F, 0);
  for (const uint32_t select : {0x188U, 0x187U, 0x186U}) guest.write(select, 0x41'00C0);
  guest.write(0x38D, 2);
  guest.write(0x38F, 0x1'0000'0007);
  EXPECT_THAT(guest.moved({0, 1, 2, 0x4000'0000}), ElementsAre(10, 10, 0, 10));
}

TEST(HostCounters, ZensFlopsTakeThree) {
  PosedGuest guest{"zen2,miscounts=off,host-counters=3"};
  guest.start_amd(1, 0xF'0000'00FF);
  guest.start_amd(0, 0x0F03);
  guest.start_amd(2, 0xC0);
  EXPECT_THAT(guest.moved({0, 2}), ElementsAre(5, 0));
}

TEST(PosedHypervisor, GivesASourceThatIsNotSilicon) {
  // A Pentium III has no name in CPUID.
  const testing::Results results =
      testing::run_on("p6,host-counters=1", {"empty", "-e", "instructions,cycles"});
  EXPECT_EQ(results.only("machine").text("source"), "vm-on-model");
  EXPECT_EQ(results.count("empty", "instructions").text("status"), "exact");
  EXPECT_EQ(results.count("empty", "cycles").text("status"), "unsupported");
}

TEST(HostExits, AddWhatVmrunAdds) {
  const auto counts = [](const std::string& cpu) {
    PosedGuest guest{cpu};
    // Instructions, and all, far and conditional branches.
    for (uint32_t counter = 0; const uint64_t code : {0xC0U, 0xC2U, 0xC6U, 0xD1U})
      guest.start_amd(counter++, code);
    return guest.moved({0, 1, 2, 3});
  };
  EXPECT_THAT(counts("zen2"), ElementsAre(13, 3, 3, 0));
  EXPECT_THAT(counts("zen2,vmrun-far=off"), ElementsAre(13, 3, 0, 0));
  EXPECT_THAT(counts("zen2,miscounts=off"), ElementsAre(10, 0, 0, 0));
}

TEST(HostExits, ComeAtIrregularIntervalsAndAtEachCpuid) {
  HostExitSource source{find_profile("zen2,host-exits=1000").options};
  std::set<int64_t> doses;
  for (int sample = 0; sample < 20; ++sample)
    doses.insert(source.draw(Tally{}.add({Work::Instruction}, 1'000'000)));
  EXPECT_GT(doses.size(), 5);
  EXPECT_GT(*doses.begin(), 900);
  EXPECT_LT(*doses.rbegin(), 1100);
  EXPECT_EQ(source.draw({Work::Cpuid}), 1);
}

}  // namespace
}  // namespace barecount::model
