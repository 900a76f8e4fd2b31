// The media that have no menu and no loose files: on UEFI the firmware starts the application, and on a BIOS
// GRUB loads one archive.
#pragma once

#include "host/image/contents.h"
#include "host/image/signing.h"

namespace barecount {

// Returns the image, which is in `work`.
Path build_iso(const Jobs& jobs, const Signer& signer, const TemporaryFolder& work);

FolderContents netboot_files(const Jobs& jobs, const Signer& signer);

// What `stage` puts on the EFI system partition, but for the slot. It adds to the jobs' notes.
FolderContents staged_files(Jobs& jobs, const Signer& signer);

// Writes a folder of these last two. An InputError if it holds any other file.
void write_media_folder(const Path& folder, const FolderContents& files);

}  // namespace barecount
