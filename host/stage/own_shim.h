// The shim that booted this machine.
#pragma once

#include "host/image/shim.h"
#include "host/stage/efi_variables.h"
#include "host/stage/esp.h"

namespace barecount {

// The file of the boot entry in BootCurrent. An InputError if it is on none of `volumes`, or is no shim.
Shim own_shim(const EfiVariables& variables, const std::vector<FatVolume>& volumes);

}  // namespace barecount
