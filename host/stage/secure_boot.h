// Foresees the verdict of Secure Boot, so that a machine is not restarted for nothing.
#pragma once

#include "host/image/signing.h"
#include "host/stage/efi_variables.h"

namespace barecount {

// An InputError if it is on, and the firmware or shim would refuse these files. Shim's SBAT is not examined.
void check_secure_boot(const EfiVariables& variables, const FolderContents& files);

}  // namespace barecount
