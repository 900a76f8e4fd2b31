// The EFI system partition, where Linux has mounted it.
#pragma once

#include <optional>

#include "host/system/files.h"

namespace barecount {

// What UEFI knows a partition by.
struct Partition {
  uint32_t number = 0;
  uint64_t start = 0, size = 0;  // In the disk's own blocks.
  bool is_gpt = true;
  std::string signature;  // As on the disk: the partition's GUID, or the four bytes of the MBR's.

  // Linux's PARTUUID.
  std::string uuid() const;
};

struct Esp {
  Path folder;
  Partition partition;
  uint64_t free_bytes = 0;
};

struct FatVolume {
  Path folder;
  std::optional<Partition> partition;  // Nothing unless the firmware can find it.
};

// Whether `folder` is the top of a mounted FAT volume with an EFI folder.
bool looks_like_esp(const Path& folder);

// An InputError unless it does, and is a partition that the firmware can find.
Esp open_esp(const Path& folder);

// Those among `first` that look like one, and then all others that are mounted.
std::vector<FatVolume> mounted_esps(std::vector<Path> first);

}  // namespace barecount
