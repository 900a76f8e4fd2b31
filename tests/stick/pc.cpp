#include "tests/stick/pc.h"

#include <sys/stat.h>

#include <map>

#include "host/errors.h"
#include "host/read/qr_pages.h"
#include "kernel/core/base/text.h"
#include "tool_names.h"

namespace barecount::testing {
namespace {

using namespace std::chrono_literals;

Words secure_boot_arguments(const std::string& keys) {
  return {"-machine", "q35,smm=on",
          "-global",  "ICH9-LPC.disable_s3=1",
          "-drive",   "if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE_4M." + keys + ".fd",
          "-drive",   "if=pflash,format=raw,snapshot=on,file=/usr/share/OVMF/OVMF_VARS_4M." + keys + ".fd"};
}

Command qemu_for(const Path& stick, const Hardware& hardware, const TemporaryFolder& folder) {
  mkfifo((folder / "monitor.in").c_str(), 0600);
  write_file(folder / "monitor.out", "");
  Words words{"qemu-system-x86_64", "-nodefaults"};
  const auto add = [&](const Words& more) { words.insert(words.end(), more.begin(), more.end()); };
  add({"-accel", "tcg", "-m", "256", "-nic", "none", "-display", "none", "-monitor", "pipe:monitor"});
  if (!hardware.reboots) add({"-no-reboot"});
  if (!stick.empty()) {
    add({"-drive", "if=none,id=stick,format=raw,file=" + stick.string() + hardware.drive_options});
    add({"-device", hardware.usb + ",id=usb", "-device",
         "usb-storage,id=plug,bus=usb.0,port=1,drive=stick,bootindex=0"});
  }
  if (hardware.has_serial) add({"-serial", "stdio"});
  if (hardware.has_vga) add({"-vga", "std"});
  if (!hardware.waits_at_menu) add({"-smbios", "type=1,serial=barecount-run"});
  add(hardware.keys ? secure_boot_arguments(hardware.keys) : firmware_arguments(hardware.firmware));
  add(hardware.more);
  return {.words = words, .folder = folder.path()};
}

}  // namespace

bool has_ovmf_ia32() { return exists(Path{OVMF32_CODE}); }

StickImage::StickImage(const std::string& plan, const Words& selection) {
  Words words{"image", "-o", path()};
  words.insert(words.end(), selection.begin(), selection.end());
  const Finished made = barecount(words);
  if (made.status != 0) throw std::runtime_error{made.errors};
  put("plan.txt", plan);
}

std::string StickImage::mtool(const std::string& tool, const Words& words) const {
  Words all{tool, "-i", path().string() + "@@1M"};
  all.insert(all.end(), words.begin(), words.end());
  const Finished result =
      run_to_end({.words = all, .environment = {"LC_ALL=C.UTF-8"}, .folder = folder.path()}, kTimeLimit);
  if (result.status != 0) throw std::runtime_error{tool + ": " + result.errors};
  return result.output;
}

void StickImage::put(const std::string& file, const std::string& bytes) const {
  write_file(folder / "outgoing", bytes);
  mtool("mcopy", {"-o", "outgoing", "::/" + file});
}

void StickImage::edit_menu(const std::string& old_text, const std::string& new_text) const {
  std::string menu = get("boot/grub/grub.cfg");
  put("boot/grub/grub.cfg", menu.replace(menu.find(old_text), old_text.size(), new_text));
}

void StickImage::give_firmware(const std::string& quirks) const {
  put("EFI/BOOT/QUIRKS.TXT", quirks);
  put("EFI/BOOT/NEXT.EFI", get("EFI/BOOT/BOOTX64.EFI"));
  put("EFI/BOOT/BOOTX64.EFI", read_text(BUILD_FOLDER "/uefi/strict.efi"));
}

::testing::AssertionResult StickImage::is_clean() const {
  write_file(folder / "partition", read_text(path()).substr(1 << 20));
  const Finished check = run_to_end({{"/sbin/fsck.fat", "-n", folder / "partition"}}, kTimeLimit);
  return check.status == 0 ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << check.output;
}

Pc::Pc(const Path& stick, const Hardware& hardware)
    : qemu_(qemu_for(stick, hardware, folder_)), display_(hardware.display) {}

void Pc::run_for(std::chrono::milliseconds time) {
  const Clock::time_point deadline = Clock::now() + time;
  while (const std::optional<std::string> more = qemu_.read(deadline)) {
    if (more->empty()) throw std::runtime_error{"QEMU ended\n" + serial_ + qemu_.errors()};
    serial_ += *more;
    if (Clock::now() >= deadline) break;
  }
}

void Pc::wait_until(const std::function<bool()>& is_over) {
  for (const Clock::time_point deadline = Clock::now() + kTimeLimit; !is_over(); run_for(100ms)) {
    if (Clock::now() > deadline) throw std::runtime_error{"it never happened\n" + serial_};
  }
}

bool Pc::has_sent(const std::string& type) const {
  return serial_.find(';', serial_.find(R"({"type":")" + type + '"')) != std::string::npos;
}

void Pc::wait_for_record(const std::string& type) {
  wait_until([&] { return has_sent(type); });
}

void Pc::wait_for_text(const std::string& text) {
  wait_until([&] { return serial_.find(text) != std::string::npos; });
}

void Pc::wait_until_qemu_ends() {
  const Clock::time_point deadline = Clock::now() + kTimeLimit;
  for (std::optional<std::string> more; (more = qemu_.read(deadline)) != ""; serial_ += *more) {
    if (!more || Clock::now() > deadline) throw std::runtime_error{"QEMU never ended\n" + serial_};
  }
}

void Pc::cut_power() { qemu_.end(); }

Results Pc::serial_results() const {
  write_file(folder_ / "serial.log", serial_);
  return results_of("read", {folder_ / "serial.log"});
}

void Pc::monitor(const std::string& command) { write_file(folder_ / "monitor.in", command + '\n'); }

// UEFI copies the menu to the serial line.
void Pc::press_in_menu(const Words& keys) {
  wait_until(
      [&] { return (serial_.empty() ? text_screen() : serial_).find("Run plan.txt") != std::string::npos; });
  for (const std::string& key : keys) monitor("sendkey " + key);
}

// The monitor works in order, so the file is whole once the next command has begun.
Path Pc::dump(const std::string& command, const std::string& extension, const std::string& more) {
  const std::string name = "dump" + std::to_string(++dumps_);
  monitor(command + ' ' + name + extension + ' ' + more + "\npmemsave 0 1 " + name);
  wait_until([&] { return exists(folder_ / name); });
  return folder_ / (name + extension);
}

Path Pc::screenshot() {
  Path picture = dump("screendump", ".ppm", display_);
  if (const char* const album = std::getenv("BARECOUNT_SCREENSHOTS")) {
    std::string test = ::testing::UnitTest::GetInstance()->current_test_info()->name();
    std::replace(test.begin(), test.end(), '/', '-');
    copy_file(picture, Path{album} / (test + ".ppm"), std::filesystem::copy_options::overwrite_existing);
  }
  return picture;
}

std::string Pc::text_screen() {
  const std::string cells = read_text(dump("pmemsave 0xb8000 4000", ".cells"));
  std::string text;
  for (size_t at = 0; at < cells.size(); at += 2) text += cells[at];
  return text;
}

std::string Pc::ask_monitor(const std::string& command) {
  const size_t earlier = file_size(folder_ / "monitor.out");
  dump(command + "\npmemsave 0 1", ".unused");
  return read_text(folder_ / "monitor.out").substr(earlier);
}

uint64_t Pc::control_register_4() {
  const std::string answers = ask_monitor("info registers");
  return std::stoull(answers.substr(answers.find("CR4=") + 4, 8), nullptr, 16);
}

// The machine stands still while each picture is read, so that a slow reader misses no page.
std::vector<Path> Pc::photograph_codes() {
  std::map<uint64_t, Path> pictures;
  uint64_t count = 1;
  wait_until([&] {
    run_for(400ms);
    monitor("stop");
    const Path picture = screenshot();
    try {
      const std::string code = codes_in(read_text(picture), "").front();
      std::string_view rest = code;
      for (int field = 0; field < 3; ++field) take_until(rest, "/");
      pictures[parse_digits(take_until(rest, "/"), 10).value_or(0)] = picture;
      count = parse_digits(take_until(rest, "/"), 10).value_or(0);
    } catch (const InputError&) {
      remove(picture);
    }
    monitor("cont");
    return pictures.size() == count;
  });
  std::vector<Path> in_order;
  in_order.reserve(pictures.size());
  for (const auto& [number, picture] : pictures) in_order.push_back(picture);
  return in_order;
}

Words records_of(const Results& results) {
  Words lines;
  for (const Record& record : results.records) {
    std::string& line = lines.emplace_back();
    for (const std::string& field : record.fields()) {
      const bool is_the_hosts = record.type() == "machine" && (field == "date" || field == "command");
      if (!is_the_hosts) line += field + '=' + record.text(field) + ' ';
    }
  }
  return lines;
}

Results read_files(const std::vector<Path>& files) {
  return results_of("read", {files.begin(), files.end()});
}

}  // namespace barecount::testing
