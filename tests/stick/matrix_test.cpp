// The image on many kinds of PC. Each has a second disk with a copy of the image, which must not change.
#include "tests/stick/pc.h"

namespace barecount::testing {
namespace {

using enum FirmwareKind;

struct Case {
  const char* name;
  bool always;
  Hardware hardware;
  const char* video_mode = nullptr;
  size_t cores = 1;
  const char* kernel = "x86-64";
};

const Case kCases[] = {
    {"BiosEhci24BitsNoUartNoPit128MiB",
     true,
     {.usb = "usb-ehci", .more = {"-machine", "pit=off", "-m", "128"}, .has_serial = false},
     "800x600x24"},
    // On a busy host GRUB can misjudge its clock, and count five seconds for minutes.
    {"UefiXhciNoUart4Cores8GiBMenu",
     false,
     {.firmware = Uefi,
      .usb = "qemu-xhci",
      .more = {"-smp", "4", "-m", "8G"},
      .has_serial = false,
      .waits_at_menu = true},
     nullptr,
     4},
    {"UefiEhciNoLinearFramebuffer",
     true,
     {.firmware = Uefi, .usb = "usb-ehci", .more = {"-device", "virtio-gpu-pci"}, .has_vga = false}},
    {"BiosXhciNoUart4Cores8GiBMenu",
     false,
     {.usb = "qemu-xhci", .more = {"-smp", "4", "-m", "8G"}, .has_serial = false, .waits_at_menu = true},
     nullptr,
     4},
    {"BiosUhci16BitsNoLongMode",
     false,
     {.usb = "piix3-usb-uhci", .more = {"-cpu", "athlon"}},
     "640x480x16",
     1,
     "i386"},
    {"BiosOhci15BitsNoAcpi", false, {.usb = "pci-ohci", .more = {"-machine", "acpi=off"}}, "1024x768x15"},
    {"BiosEhciDensePanel",
     false,
     {.usb = "usb-ehci", .more = {"-device", "VGA,vgamem_mb=64,xres=2560,yres=1440"}, .has_vga = false},
     "2560x1440x32"},
    {"UefiEhciNoPit128MiB",
     false,
     {.firmware = Uefi, .usb = "usb-ehci", .more = {"-machine", "pit=off", "-m", "128"}}},
    {"UefiXhciFullHd",
     false,
     {.firmware = Uefi,
      .usb = "qemu-xhci",
      .more = {"-device", "VGA,xres=1920,yres=1080"},
      .has_vga = false}},
    {"Uefi32Xhci4Cores8GiB",
     false,
     {.firmware = Uefi32, .usb = "qemu-xhci", .more = {"-smp", "4", "-m", "8G"}},
     nullptr,
     4},
    {"Uefi32EhciNoUartNoPit128MiBNoLongMode",
     false,
     {.firmware = Uefi32,
      .usb = "usb-ehci",
      .more = {"-machine", "pit=off", "-m", "128", "-cpu", "coreduo"},
      .has_serial = false},
     nullptr,
     1,
     "i386"},
};

class Matrix : public ::testing::TestWithParam<size_t> {};

TEST_P(Matrix, Boots) {
  const Case& machine = kCases[GetParam()];
  if (!machine.always) {
    SKIP_UNLESS_FULL();
  }
  if (machine.hardware.firmware == Uefi32) {
    SKIP_WITHOUT_OVMF_IA32();
  }
  const StickImage stick{"pace 1\ncore all\nevents branches\nrun loop\n"};
  if (machine.video_mode)
    stick.edit_menu("{ start any }", std::string{"{ start "} + machine.video_mode + " }");
  const std::string blank = read_text(stick.path());
  const Path decoy = stick.folder / "decoy.img";
  write_file(decoy, blank);
  // Without a boot index OVMF never connects a disk, and the copy would prove nothing.
  Hardware hardware = machine.hardware;
  hardware.more.insert(hardware.more.end(), {"-drive", "if=none,id=decoy,format=raw,file=" + decoy.string(),
                                             "-device", "ide-hd,drive=decoy,bootindex=1"});
  Pc pc{stick, hardware};
  if (hardware.has_serial) {
    pc.wait_for_record("save");
  } else if (hardware.firmware != Uefi32) {
    pc.wait_until(
        [&] { return pc.run_for(std::chrono::milliseconds{400}), !stick.read().all("end").empty(); });
  }

  const Results shown = read_files(pc.photograph_codes());
  pc.cut_power();
  const Record record = shown.only("machine");
  EXPECT_EQ(record.text("firmware"), hardware.firmware == Bios ? "bios" : "uefi");
  EXPECT_EQ(record.text("boot_services"), hardware.firmware == Uefi ? "true" : "false");
  EXPECT_EQ(record.text("kernel"), machine.kernel);
  EXPECT_TRUE(record.has("tsc_hz"));
  ASSERT_EQ(shown.all("pmu").size(), machine.cores);
  const bool has_acpi = std::ranges::count(hardware.more, "acpi=off") == 0;
  EXPECT_EQ(shown.errors.find("only the boot core was measured") == std::string::npos, has_acpi);
  EXPECT_TRUE(has(shown.all("pmu").back().text("reason"), "no PMU"));
  for (const Record& count : shown.all("count")) EXPECT_EQ(count.text("samples"), "[]");

  if (hardware.has_serial) {
    EXPECT_EQ(records_of(pc.serial_results()), records_of(shown));
  }
  EXPECT_EQ(records_of(stick.read()), hardware.firmware == Uefi32 ? Words{} : records_of(shown));
  EXPECT_TRUE(stick.is_clean());
  EXPECT_TRUE(read_text(decoy) == blank);
}

INSTANTIATE_TEST_SUITE_P(, Matrix, ::testing::Range(size_t{0}, std::size(kCases)),
                         [](const auto& each) { return kCases[each.param].name; });

}  // namespace
}  // namespace barecount::testing
