// The firmware's boot manager, and our one entry in it. UEFI Specification 2.10, section 3.1.
#pragma once

#include "host/stage/efi_variables.h"
#include "host/stage/esp.h"

namespace barecount {

// The name of the entry that BootNext holds, such as Boot0003.
std::optional<std::string> next_boot(const EfiVariables& variables);

// What an entry starts.
struct BootTarget {
  std::optional<Partition> partition;   // Nothing if it names only a disk.
  Path file = "/EFI/BOOT/BOOTX64.EFI";  // For an entry that names none: section 3.5.1.1.
};

BootTarget boot_target(const EfiVariables& variables, std::string_view entry);
// Of the entry that started this Linux.
BootTarget current_boot_target(const EfiVariables& variables);

// Adds an entry for the staged folder, and makes it BootNext. Returns its name.
std::string add_boot_entry(const EfiVariables& variables, const Partition& partition);

// Ours are known by their description and their file, so nothing has to be remembered across a power cut.
std::vector<std::string> our_boot_entries(const EfiVariables& variables);
void remove_boot_entries(const EfiVariables& variables, const std::vector<std::string>& names);

}  // namespace barecount
