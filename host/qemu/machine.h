// The virtual machine that boots an image, and QEMU's command line for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/system/files.h"

namespace barecount {

enum class Accelerator : uint8_t { Auto, Kvm, Model, KvmOnModel };
enum class FirmwareKind : uint8_t { Bios, Uefi, Uefi32 };

struct MachineOptions {
  std::optional<std::string> cpu;
  Accelerator accelerator = Accelerator::Auto;
  std::optional<FirmwareKind> firmware;
  std::string qemu = "qemu-system-x86_64";
  std::vector<std::string> qemu_arguments;
  std::optional<Path> host_kernel;  // These two are for KvmOnModel.
  std::vector<std::string> host_modules;
  Path system_root = "/";  // Holds the dev, proc and sys that tell of KVM.
};

uint64_t guest_memory_bytes();

// A file's name as the value in one of QEMU's options.
std::string qemu_path(const Path& file);

// A QEMU with no network, display or default devices, which ends at a reset. `parts` follow.
std::vector<std::string> bare_qemu_command(const std::string& qemu,
                                           std::initializer_list<std::vector<std::string>> parts);

// The code and then the variables of a UEFI. None for the BIOS.
std::vector<Path> firmware_files(FirmwareKind firmware);
std::vector<std::string> firmware_arguments(FirmwareKind firmware);

std::vector<std::string> qemu_command(const MachineOptions& options, const Path& image,
                                      const std::vector<std::string>& processor_arguments);
std::vector<std::string> diskless_qemu_command(const MachineOptions& options, const Path& bundle,
                                               const std::vector<std::string>& processor_arguments);

}  // namespace barecount
