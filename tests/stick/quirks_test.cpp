// Firmware of real PCs, as tests/stick/firmware/ imitates it.
#include "tests/stick/pc.h"
#include "tests/support/assemble.h"

namespace barecount::testing {
namespace {

// Leaves FS and GS as glibc leaves GS: with a selector from set_thread_area. Six instructions, and the exit.
constexpr const char* kThreadArea = R"(
  mov eax, 243
  mov ebx, area
  int 0x80
  mov eax, 12 * 8 + 3
  mov fs, eax
  mov gs, eax
  EXIT 0
section .data
area: dd 12, area, 0xFFFFF, 0x51
)";

void wait_for_save(Pc& pc) {
  pc.wait_until([&] { return pc.has_sent("save") || pc.serial().find("firmware: ") != std::string::npos; });
  ASSERT_TRUE(has(pc.serial(), "Saved in"));
}

// "Saved in" is green, 50E070, and the firmware draws nothing in that colour.
bool shows_saved(const Path& screenshot) {
  return read_text(screenshot).find("\x50\xE0\x70") != std::string::npos;
}

TEST(Quirks, TwoCoresRunAndSaveAndResetOnFirmwareThatHasMostOfThem) {
  const StickImage stick{"after reboot\ncore all\nreference on\nrun threaded\nrun threaded\n"};
  stick.put("programs/threaded", read_text(assemble(stick.folder / "threaded", 32, kThreadArea)));
  stick.give_firmware("no-low-memory fs-and-gs reset-hangs uncached-top no-execute last-display");
  // Of these 4 GiB, QEMU puts one above 4 GiB.
  Pc pc{stick,
        {.firmware = FirmwareKind::Uefi,
         .more = {"-smp", "2", "-m", "4G", "-no-shutdown", "-device", "bochs-display,id=second"},
         .display = "second"}};
  wait_for_save(pc);
  pc.wait_until([&] {
    EXPECT_FALSE(has(pc.serial(), "firmware: "));
    return HasFailure() || has(pc.ask_monitor("info status"), "paused (shutdown)");
  });
  EXPECT_TRUE(shows_saved(pc.screenshot()));
  pc.cut_power();
  const Results results = stick.read();
  EXPECT_EQ(results.errors, "");
  EXPECT_EQ(results.all("reference").size(), 2U * 2);
  for (const Record& each : results.all("reference")) EXPECT_EQ(each.number("instructions"), 6 + 3);
  // GRUB keeps up to a quarter of what is below 4 GiB.
  EXPECT_NEAR(std::stod(results.only("machine").text("memory")) / (1 << 30), 2.5, 0.5);
}

TEST(Quirks, ThePowerGoesOffWithoutTheFirmwareOnceACoreWasStarted) {
  SKIP_UNLESS_FULL();
  const StickImage stick{"after poweroff\ncore 1\nrun loop\n"};
  stick.give_firmware("reset-hangs");
  Pc pc{stick, {.firmware = FirmwareKind::Uefi, .more = {"-smp", "2"}, .reboots = true}};
  wait_for_save(pc);
  pc.wait_until_qemu_ends();
}

TEST(Quirks, WithOneCoreTheFirmwareDoesTheReset) {
  SKIP_UNLESS_FULL();
  const StickImage stick{"after reboot\nrun loop\n"};
  stick.give_firmware("reset-hangs");
  Pc pc{stick, {.firmware = FirmwareKind::Uefi, .more = {"-smp", "2"}}};
  pc.wait_for_text("firmware: ResetSystem");
}

TEST(Quirks, TheConsolesDisplayIsUsedEvenWithNoLinearBuffer) {
  SKIP_UNLESS_FULL();
  const StickImage stick{"pace 1\nrun loop\n"};
  stick.give_firmware("last-display");
  Pc pc{
      stick,
      {.firmware = FirmwareKind::Uefi, .more = {"-device", "virtio-gpu-pci,id=second"}, .display = "second"}};
  pc.wait_for_record("save");
  EXPECT_EQ(records_of(read_files(pc.photograph_codes())), records_of(pc.serial_results()));
}

TEST(Quirks, SecureBootThatAllowsAnyFileGetsARemedyThatWorks) {
  SKIP_UNLESS_FULL();
  const StickImage stick{"run loop\n"};
  stick.give_firmware("secure-boot");
  Pc refused{stick, {.firmware = FirmwareKind::Uefi}};
  refused.wait_for_text("Press Escape");
  refused.cut_power();
  EXPECT_TRUE(has(refused.serial(), "Turn Secure Boot off") && has(refused.serial(), "image --format efi"));

  ASSERT_EQ(barecount({"image", "loop", "--format", "efi", "-o", stick.folder / "loop.efi"}).status, 0);
  stick.put("EFI/BOOT/NEXT.EFI", read_text(stick.folder / "loop.efi"));
  Pc pc{stick, {.firmware = FirmwareKind::Uefi}};
  pc.wait_for_record("save");
  pc.cut_power();
  EXPECT_EQ(stick.read().only("program").text("benchmark"), "loop");
}

}  // namespace
}  // namespace barecount::testing
