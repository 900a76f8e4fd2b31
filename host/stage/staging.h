// One boot from the EFI system partition: its folder and its boot entry. Nothing here knows where a real
// machine has those, so it touches only what it is given.
#pragma once

#include "host/image/signing.h"
#include "host/report/report.h"
#include "host/stage/efi_variables.h"
#include "host/stage/esp.h"

namespace barecount {

// The files in a folder of `image --format staged`. Throws InputError.
FolderContents read_staged_files(const Path& folder);

// Returns the boot entry's name. If it throws, it leaves nothing behind.
std::string stage(const FolderContents& files, const Esp& esp, const EfiVariables& variables);

// Reports the results, and once they are in `options.output` on its disk, removes all that was staged.
// Returns the exit status.
int collect(const Path& esp, const EfiVariables& variables, ReportOptions options, std::string_view label);

}  // namespace barecount
