// What --accel kvm-on-model refuses, and what the model's counters do for a hypervisor.
#include "host/model/simulated_core.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

TEST(KvmOnModelOptions, EachRefusalNamesItsCause) {
  const TemporaryFolder folder;
  ASSERT_EQ(barecount({"image", "empty", "-o", folder / "stick.img"}).status, 0);
  for (auto [words, cause] : std::vector<std::pair<Words, std::string>>{
           {{"--cpu", "skylake"}, "not VMX"},
           {{"--cpu", "k8"}, "no SVM"},
           {{"--cpu", "zen2,host-exits=1000"}, "host-exits does not work under KVM"},
           {{"--cpu", "zen2,host-watchdog=yes"}, "on or off"},
           {{"--image", folder / "stick.img"}, "--image"},
           {{"--host-kernel", folder / "absent"}, "absent"},
           {{"--host-kernel", folder / "stick.img"}, "not a bzImage"},
           {{"--host-module", folder / "stick.img"}, "--host-kernel"}}) {
    words.insert(words.begin(), {"run", "--accel", "kvm-on-model"});
    EXPECT_TRUE(is_refusal(barecount(words), cause));
  }
  EXPECT_TRUE(is_refusal(barecount({"run", "--host-kernel", folder / "stick.img"}), "kvm-on-model"));
  EXPECT_TRUE(is_refusal(barecount({"run", "--cpu", "zen2,host-watchdog=on"}), "kvm-on-model"));
  EXPECT_TRUE(is_refusal(barecount({"linux", "--model", "zen2,host-watchdog=on"}), "kvm-on-model"));
}

// AMD64 APM vol. 2, "Core Performance Event-Select Registers": GuestOnly is bit 40, and HostOnly bit 41.
TEST(ModelUnderAHypervisor, HonoursGuestOnlyAndHostOnly) {
  using namespace model;
  SimulatedCore core{find_profile("zen2"), 0};
  for (uint32_t bits = 0; bits < 4; ++bits)
    ASSERT_TRUE(core.write_msr(0xC001'0000 + bits, uint64_t{bits} << 40 | 0x41'00C0));
  for (const auto& [mode, amount] :
       {std::pair{SvmMode::Guest, 1}, {SvmMode::Host, 20}, {SvmMode::NoHypervisor, 300}})
    core.retire({Tally{}.add({Work::Instruction}, amount), {}}, mode);
  EXPECT_EQ(core.read_pmc(0), 321);
  EXPECT_EQ(core.read_pmc(1), 1);
  EXPECT_EQ(core.read_pmc(2), 20);
  EXPECT_EQ(core.read_pmc(3), 321);
}

}  // namespace
}  // namespace barecount::testing
