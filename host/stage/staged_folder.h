// Our folder on the EFI system partition. The application in it holds the user's files and environment, and
// the slot holds what the programs printed. The partition is not encrypted, so both are overwritten.
#pragma once

#include "host/image/uefi_files.h"

namespace barecount {

class StagedFolder {
 public:
  explicit StagedFolder(const Path& esp);

  const Path& path() const { return path_; }
  const Path& slot() const { return slot_; }
  // The slot is written before all other files, and erased after them. So while there is one, it is whole.
  bool has_uefi_files() const;

  // The folder must exist. These two return once all is on the disk.
  void fill(const FolderContents& files, uint64_t slot_bytes) const;
  // Overwrites our files with zeros, and removes them.
  void erase() const;

 private:
  Path path_, slot_;
};

// A pipe or a terminal has no disk to wait for.
void flush_to_disk(const Path& path);

}  // namespace barecount
