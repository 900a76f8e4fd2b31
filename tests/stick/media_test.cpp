// The CD and the network, and what follows a run.
#include <thread>

#include "tests/stick/pc.h"
#include "tests/support/assemble.h"
#include "tests/support/keys.h"

namespace barecount::testing {
namespace {

class Media : public ::testing::Test {
 protected:
  Finished write(const std::string& format, const Path& output, Words more = {}) {
    write_file(folder / "my.plan", "label rack 7\npace 1\nreference on\nrun fib.i386\n");
    more.insert(more.begin(), {"image", folder / "my.plan", "--format", format, "-o", folder / output});
    return barecount(more);
  }

  Words cd(const Words& more = {}) {
    EXPECT_TRUE(has(write("iso", "cd.iso", more).errors, "nowhere to save"));
    return {"-cdrom", folder / "cd.iso"};
  }

  // In a folder below the server's own. The guest reaches nothing but QEMU's TFTP server.
  Words network(const std::string& boot_file, const Words& more = {}) {
    EXPECT_TRUE(has(write("netboot", "ours", more).errors, "nowhere to save"));
    return {"-netdev",
            "user,id=lan,restrict=on,ipv6=off,tftp=" + folder.path().string() + ",bootfile=ours/" + boot_file,
            "-device",
            std::string{"virtio-net-pci,netdev=lan,bootindex=0"} + (boot_file == "pxe.0" ? "" : ",romfile=")};
  }

  static void expect_report(const Hardware& hardware, const std::string& firmware, bool photographs = false) {
    Pc pc{hardware};
    pc.wait_for_record("save");
    const Results results = pc.serial_results();
    EXPECT_EQ(results.only("machine").text("firmware"), firmware);
    EXPECT_EQ(results.only("machine").text("label"), "rack 7");
    EXPECT_EQ(results.only("reference").number("instructions"), 1'419);
    EXPECT_TRUE(has(pc.serial(), "Not saved: a boot from a CD or from the network"));
    if (photographs) {
      EXPECT_EQ(records_of(read_files(pc.photograph_codes())), records_of(results));
    }
  }

  TemporaryFolder folder;
};

TEST_F(Media, TheCdBootsFromABios) { expect_report({.more = cd()}, "bios", true); }

TEST_F(Media, TheCdBootsFromUefi) {
  SKIP_UNLESS_FULL();
  expect_report({.firmware = FirmwareKind::Uefi, .more = cd()}, "uefi", true);
  expect_report({.more = cd(snakeoil_key(folder).after({})), .keys = "snakeoil"}, "uefi");
}

TEST_F(Media, TheFolderBootsByTftpFromABios) { expect_report({.more = network("pxe.0")}, "bios"); }

TEST_F(Media, TheFolderBootsByTftpFromUefi) {
  SKIP_UNLESS_FULL();
  expect_report({.firmware = FirmwareKind::Uefi, .more = network("bootx64.efi")}, "uefi", true);
  expect_report({.more = network("bootx64.efi", snakeoil_key(folder).after({})), .keys = "snakeoil"}, "uefi");
}

TEST_F(Media, TheSameSelectionGivesTheSameBytes) {
  for (const char* format : {"iso", "efi"}) {
    ASSERT_EQ(write(format, "first").status, 0);
    std::this_thread::sleep_for(std::chrono::seconds{1});
    ASSERT_EQ(write(format, "second").status, 0);
    EXPECT_TRUE(read_text(folder / "first") == read_text(folder / "second")) << format;
  }
}

TEST_F(Media, AFolderIsReplacedOnlyIfItIsOurs) {
  ASSERT_EQ(write("netboot", "ours").status, 0);
  const std::string listing = run_to_end({{"cpio", "-t", "-F", folder / "ours/files.cpio"}}).output;
  EXPECT_EQ(listing, "./plan.txt\n./events.bin\n./programs/fib.i386\n");
  ASSERT_EQ(write("staged", "ours").status, 0);
  EXPECT_EQ(files_in(folder / "ours"), std::vector{folder / "ours/bootx64.efi"});

  create_directory(folder / "server");
  write_file(folder / "server/grub.cfg", "theirs");
  EXPECT_TRUE(is_refusal(write("netboot", "server"), "holds other files, such as grub.cfg"));
  EXPECT_EQ(read_text(folder / "server/grub.cfg"), "theirs");
  EXPECT_TRUE(is_refusal(write("netboot", "my.plan"), "would overwrite an input"));
  EXPECT_TRUE(is_refusal(write("netboot", "no/such"), "No such file"));
}

TEST_F(Media, SigningNamesWhatIsWrongWithAKey) {
  const KeyPair mine = make_key(folder, "mine"), other = make_key(folder, "other");
  const auto sign = [&](const KeyPair& pair) { return write("efi", "signed", pair.after({})); };
  EXPECT_TRUE(is_refusal(sign({other.key, mine.certificate}), "is not the key of"));
  EXPECT_TRUE(is_refusal(sign({mine.certificate, mine.key}), "is no certificate"));
  EXPECT_TRUE(is_refusal(sign({folder / "my.plan", mine.certificate}), "is no private key"));
  EXPECT_TRUE(is_refusal(write("efi", "signed", {"--sign-key", mine.key}), "--sign-cert"));
  EXPECT_TRUE(is_refusal(write("efi", "signed", {"--shim"}), "--sign-key"));
  EXPECT_TRUE(is_refusal(write("efi", "mine.key", mine.after({})), "would overwrite an input"));
  EXPECT_FALSE(exists(folder / "signed"));

  std::string as_notepad_saves_it = "\xEF\xBB\xBF";
  for (const char letter : read_text(mine.key))
    as_notepad_saves_it += letter == '\n' ? "\r\n" : std::string{letter};
  write_file(mine.key, as_notepad_saves_it);
  EXPECT_EQ(sign(mine).status, 0);
  EXPECT_TRUE(has(run_to_end({{"sbverify", "--list", folder / "signed"}}).output, "/CN=mine"));
}

TEST_F(Media, ManyProgramsShareAnArchiveAndALooseOneOfTheSameNameWins) {
  const Path program = assemble(folder / "program", 64, "nop\nEXIT 0");
  Words selection;
  for (int number = 0; number < 101; ++number)
    create_hard_link(program, selection.emplace_back(folder / ('p' + std::to_string(number))));
  const StickImage stick{"events instructions\nrun 1-p0.elf\nrun 101-p100.elf\n", selection};
  EXPECT_EQ(stick.mtool("mdir", {"-b", "::/programs"}).find("p100"), std::string::npos);
  stick.put("programs/1-p0.elf", read_text(assemble(folder / "longer", 64, "nop\nnop\nEXIT 0")));
  for (const char* firmware : is_full_run() ? std::vector{"bios", "uefi"} : std::vector{"bios"}) {
    const Results results = run_on("ideal", {"--image", stick.path(), "--firmware", firmware});
    expect_samples(results.count("1-p0.elf", "instructions"), 2 + 3);
    expect_samples(results.count("101-p100.elf", "instructions"), 1 + 3);
  }
}

// A machine that may reboot ends QEMU only by switching off. One that is reset fills a second slot.
void expect_after(FirmwareKind firmware, const Words& more = {}) {
  const StickImage stick{"after poweroff\nrun loop\n"};
  Pc off{stick, {.firmware = firmware, .more = more, .reboots = true}};
  off.wait_until_qemu_ends();
  EXPECT_EQ(stick.read().all("end").size(), 1U);

  stick.put("plan.txt", "After = Reboot\nrun loop\n");
  Pc again{stick, {.firmware = firmware, .more = more, .reboots = true}};
  again.wait_for_text("Saved in results/slot03.txt");
}

TEST(After, ABiosMachineSwitchesOffOrStartsAgain) { expect_after(FirmwareKind::Bios); }

TEST(After, SoDoOtherMachines) {
  SKIP_UNLESS_FULL();
  expect_after(FirmwareKind::Uefi);
  expect_after(FirmwareKind::Bios, {"-machine", "q35", "-cpu", "athlon"});
}

}  // namespace
}  // namespace barecount::testing
