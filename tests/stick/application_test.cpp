// The UEFI application, on firmware that will not execute data.
#include "tests/stick/pc.h"

namespace barecount::testing {
namespace {

constexpr const char* kOnBothCores = "core all\nevents instructions\nsamples 1\nrun loop\n";

// binutils reads the file, and none of our code.
TEST(Application, HasNoSectionThatIsBothWritableAndCode) {
  const TemporaryFolder folder;
  ASSERT_EQ(barecount({"image", "loop", "--format", "efi", "-o", folder / "loop.efi"}).status, 0);
  const std::string listing = run_to_end({{"x86_64-linux-gnu-objdump", "-hp", folder / "loop.efi"}}).output;
  for (const char* part : {"NX_COMPAT", "(EFI application)", "SectionAlignment\t00001000", ".sbat", ".files"})
    EXPECT_TRUE(has(listing, part));
  EXPECT_TRUE(has(listing, "READONLY, CODE"));
  EXPECT_EQ(listing.find("LOAD, CODE"), std::string::npos);
}

TEST(Application, CountsOnTwoCoresAndSavesWhereDataCannotBeExecuted) {
  const StickImage stick{kOnBothCores};
  stick.forbid_executable_data();
  const Results results = run_on("hybrid", {"--image", stick.path(), "--firmware", "uefi", "--check"});
  EXPECT_EQ(results.status, 0) << results.errors;
  ASSERT_EQ(results.all("count").size(), 2U);
  for (const Record& count : results.all("count")) expect_samples(count, 2 * 1'000'000 + 4);
  EXPECT_EQ(records_of(stick.read()), records_of(results));
}

// This is how every UEFI boot of the first release went. Error code 0x11 is a fetch from a present page.
TEST(Application, ThatFirmwareDoesStopMultiboot2) {
  SKIP_UNLESS_FULL();
  const StickImage stick{kOnBothCores};
  stick.forbid_executable_data();
  stick.edit_menu("{ start any }", "{ start_multiboot any }");
  Pc pc{stick, {.firmware = FirmwareKind::Uefi}};
  pc.wait_for_text("RIP");
  EXPECT_TRUE(has(pc.serial(), "#PF") && has(pc.serial(), "ExceptionData - 0000000000000011")) << pc.serial();
}

TEST(Application, StartsAnotherCoreUnderFiveLevelPaging) {
  SKIP_UNLESS_FULL();
  const StickImage stick{"core 1\nreference on\nrun fib.i386\n"};
  stick.forbid_executable_data();
  Pc pc{stick,
        {.firmware = FirmwareKind::Uefi, .more = {"-cpu", "qemu64,level=7,+la57", "-smp", "2", "-m", "6G"}}};
  pc.wait_for_record("save");
  const Results results = pc.serial_results();
  EXPECT_EQ(results.only("pmu").number("core"), 1);
  EXPECT_EQ(results.only("reference").number("instructions"), 1'419);
  EXPECT_TRUE(has(pc.serial(), "Saved in"));
  EXPECT_TRUE(pc.control_register_4() & 1 << 12);
}

// GRUB fills the memory below 640 KiB with them, and that is where a core starts.
TEST(Application, AnotherCoreStartsWithManyProgramsOnTheStick) {
  SKIP_UNLESS_FULL();
  constexpr int kCopies = 160;
  std::string plan = "core 1\nevents branches\n";
  const StickImage stick{""};
  const std::string program = stick.get("programs/empty");
  for (int number = 0; number < kCopies; ++number) {
    stick.put("programs/copy" + std::to_string(number), program);
    plan += "run copy" + std::to_string(number) + '\n';
  }
  stick.put("plan.txt", plan);
  stick.hold_menu();
  for (const char* key : {"ret", "m", "p"}) {
    Pc pc{stick, {.firmware = FirmwareKind::Uefi, .more = {"-smp", "2"}, .waits_at_menu = true}};
    pc.press_in_menu({key});
    pc.wait_for_record("save");
    const Results results = pc.serial_results();
    EXPECT_EQ(results.only("pmu").number("core"), 1) << key;
    std::set<std::string> hashes;
    for (const Record& each : results.all("program")) hashes.insert(each.text("hash"));
    EXPECT_EQ(results.all("program").size(), size_t{kCopies}) << key;
    EXPECT_EQ(hashes.size(), 1U) << key;
  }
}

}  // namespace
}  // namespace barecount::testing
