// Foresees the verdict of Secure Boot, so that a machine is not restarted for nothing.
#pragma once

#include "host/image/uefi_files.h"
#include "host/stage/efi_variables.h"

namespace barecount {

bool has_secure_boot(const EfiVariables& variables);

// An InputError if it is on, and the firmware or shim would refuse these files, or shim would change
// SbatLevel.
void check_secure_boot(const EfiVariables& variables, const FolderContents& files);

}  // namespace barecount
