// What Linux finds in its initramfs, and QEMU's command line for booting it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/system/files.h"

namespace barecount::model {

struct LinuxGuest {
  std::map<Path, Path> files;  // The source, a file or a folder, of each absolute path in the guest.
  // Runs as root. Its standard output is QEMU's, and so is its standard error, with the kernel's messages.
  // When it ends, so does QEMU.
  std::vector<std::string> command;
  std::vector<Path> modules{};  // Loaded before it, in this order.
  bool has_nmi_watchdog = false;
  // A cpio archive that Linux unpacks over `files`. It can hold links. The command starts in its /cwd.
  std::string more_files = {};

  // Adds the loader and the libraries of a dynamic program, where they are on this machine.
  void add_libraries_of(const Path& program);
};

// Writes the initramfs into `work`. The caller adds -accel and -cpu.
std::vector<std::string> linux_qemu_command(const Path& kernel, const LinuxGuest& guest,
                                            const TemporaryFolder& work);

}  // namespace barecount::model
