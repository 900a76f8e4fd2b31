#include "host/qemu/machine.h"

#include <algorithm>

#include "tool_names.h"

namespace barecount {
namespace {

std::string drive(const std::string& settings, const Path& file) {
  return settings + ",format=raw,file=" + qemu_path(file);
}

std::vector<std::string> serial_and_memory() {
  return {"-serial", "stdio", "-m", std::to_string(guest_memory_bytes() >> 20) + "M"};
}

}  // namespace

// An absolute path cannot be taken for a protocol such as nbd:, and a doubled comma does not end it.
std::string qemu_path(const Path& file) {
  std::string value;
  for (const char letter : absolute(file).string()) value.append(letter == ',' ? 2 : 1, letter);
  return value;
}

std::vector<std::string> bare_qemu_command(const std::string& qemu,
                                           std::initializer_list<std::vector<std::string>> parts) {
  std::vector<std::string> words{qemu, "-nodefaults", "-no-reboot", "-nic", "none", "-display", "none"};
  for (const auto& part : parts) words.insert(words.end(), part.begin(), part.end());
  return words;
}

// The host pays only for the pages that the guest touches, but Linux refuses to promise more than it has.
uint64_t guest_memory_bytes() {
  const int64_t host_mib = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE) >> 20;
  return static_cast<uint64_t>(std::clamp<int64_t>(host_mib * 3 / 4, 256, 8192)) << 20;
}

std::vector<Path> firmware_files(FirmwareKind firmware) {
  if (firmware == FirmwareKind::Bios) return {};
  const bool is_32_bit = firmware == FirmwareKind::Uefi32;
  std::vector<Path> files{is_32_bit ? OVMF32_CODE : OVMF_CODE, is_32_bit ? OVMF32_VARS : OVMF_VARS};
  for (const Path& file : files) {
    if (!exists(file))
      throw InputError{file.string() + " is missing: install " + (is_32_bit ? "ovmf-ia32" : "ovmf")};
  }
  return files;
}

std::vector<std::string> firmware_arguments(FirmwareKind firmware) {
  const std::vector<Path> files = firmware_files(firmware);
  if (files.empty()) return {};
  // With snapshot=on the firmware writes its variables to a private copy, which goes when QEMU does.
  std::vector<std::string> words{"-drive", drive("if=pflash,readonly=on", files[0]), "-drive",
                                 drive("if=pflash,snapshot=on", files[1])};
  // Debian's only 32-bit build keeps them in SMM. It has no keys, so Secure Boot is off.
  if (firmware == FirmwareKind::Uefi32)
    words.insert(words.end(), {"-machine", "q35,smm=on", "-global", "ICH9-LPC.disable_s3=1"});
  return words;
}

std::vector<std::string> qemu_command(const MachineOptions& options, const Path& image,
                                      const std::vector<std::string>& processor_arguments) {
  return bare_qemu_command(
      options.qemu,
      {serial_and_memory(),
       {"-vga", "std", "-drive", drive(is_read_only(image) ? "if=virtio,readonly=on" : "if=virtio", image)},
       {"-smbios", "type=1,serial=barecount-run"},  // boot/grub.cfg then skips the menu's wait.
       firmware_arguments(options.firmware.value_or(FirmwareKind::Bios)),
       processor_arguments,
       options.qemu_arguments});
}

std::vector<std::string> diskless_qemu_command(const MachineOptions& options, const Path& bundle,
                                               const std::vector<std::string>& processor_arguments) {
  return bare_qemu_command(options.qemu,
                           {serial_and_memory(), {"-kernel", absolute(bundle)}, processor_arguments});
}

}  // namespace barecount
