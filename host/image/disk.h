// The disk image: an MBR, GRUB's BIOS code, and one active FAT16 partition that holds everything else.
// It boots from BIOS and from UEFI, any OS mounts it, and making it needs no root.
#pragma once

#include "host/image/contents.h"

namespace barecount {

// Of every file in an image, in seconds since 1970.
inline constexpr const char* kImageTime = "1262304000";

// Returns the image, which is in `work`. The same contents give the same bytes. GRUB is left out for 64-bit
// UEFI if the contents have their own EFI/BOOT/BOOTX64.EFI.
Path build_disk(ImageContents contents, const TemporaryFolder& work);
// The contents alone, in a FAT16 volume with no partition table.
Path build_volume(const ImageContents& contents, const TemporaryFolder& work);

// An InputError unless `image` looks like one of ours.
void check_disk(const Path& image);

// Copies a file such as "boot/kernel64.elf" out of an image into `work`, and returns the copy.
Path extract_from_disk(const Path& image, const Path& file, const TemporaryFolder& work);

// The text of the image's plan.txt, as the kernel reads it. Empty if the kernel could not.
std::string plan_on_disk(const Path& image, const TemporaryFolder& work);

}  // namespace barecount
