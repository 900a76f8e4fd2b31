// An image as its user handles it, and a PC to boot it in: plain QEMU, with no model and the image on USB.
#pragma once

#include <functional>

#include "host/qemu/machine.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

#define SKIP_WITHOUT_OVMF_IA32() \
  if (!::barecount::testing::has_ovmf_ia32()) GTEST_SKIP() << "ovmf-ia32 is not installed"

namespace barecount::testing {

bool has_ovmf_ia32();

class StickImage {
 public:
  // `barecount image`, and then this plan in place of the one that it wrote.
  explicit StickImage(const std::string& plan, const Words& selection = {});

  Path path() const { return folder / "stick.img"; }
  // An mtools command on the partition. Throws if it fails.
  std::string mtool(const std::string& tool, const Words& words) const;
  std::string get(const std::string& file) const { return mtool("mtype", {"::/" + file}); }
  void put(const std::string& file, const std::string& bytes) const;
  void edit_menu(const std::string& old_text, const std::string& new_text) const;
  // For a test that presses keys, however long it takes to get to them.
  void hold_menu() const { edit_menu("timeout=5", "timeout=-1"); }

  // Puts tests/stick/firmware/ in front of what 64-bit UEFI starts. Its main.cpp has the words.
  void give_firmware(const std::string& quirks) const;
  void forbid_executable_data() const { give_firmware("no-execute attribute-protocol"); }

  Results read() const { return results_of("read", {path()}); }
  ::testing::AssertionResult is_clean() const;

  TemporaryFolder folder;
};

struct Hardware {
  FirmwareKind firmware = FirmwareKind::Bios;
  std::string usb = "qemu-xhci";  // QEMU serves the others on a timer, which slows a boot.
  Words more = {};
  std::string drive_options = {};
  bool has_serial = true, has_vga = true, waits_at_menu = false;
  const char* keys = nullptr;  // For OVMF with Secure Boot: "snakeoil" or "ms".
  bool reboots = false;        // Otherwise a reset ends QEMU.
  const char* display = "";    // The ID of the one to photograph, if it is not the first.
};

class Pc {
 public:
  Pc(const StickImage& stick, const Hardware& hardware) : Pc{stick.path(), hardware} {}
  // It boots from what `hardware.more` adds.
  explicit Pc(const Hardware& hardware) : Pc{Path{}, hardware} {}

  // These throw when QEMU ends or kTimeLimit is over.
  void wait_until(const std::function<bool()>& is_over);
  void wait_for_record(const std::string& type);
  void wait_for_text(const std::string& text);
  void wait_until_qemu_ends();
  void press_in_menu(const Words& keys);
  void monitor(const std::string& command);
  std::string ask_monitor(const std::string& command);

  void run_for(std::chrono::milliseconds time);
  void cut_power();
  const std::string& serial() const { return serial_; }
  bool has_sent(const std::string& type) const;
  Results serial_results() const;

  Path screenshot();
  // One screenshot of each QR code, in order. The plan should say `pace 1`.
  std::vector<Path> photograph_codes();
  std::string text_screen();
  uint64_t control_register_4();

 private:
  Pc(const Path& stick, const Hardware& hardware);
  Path dump(const std::string& command, const std::string& extension, const std::string& more = "");

  TemporaryFolder folder_;
  Process qemu_;
  std::string display_, serial_;
  unsigned dumps_ = 0;
};

// Each record as text, less the date and the command, which only the host knows.
Words records_of(const Results& results);
Results read_files(const std::vector<Path>& files);

}  // namespace barecount::testing
