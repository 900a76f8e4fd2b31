// The shim of the machine that is to boot. As it starts, a shim may revoke older boot loaders for good, so no
// other one is safe there.
#pragma once

#include "host/image/sbat.h"
#include "host/image/uefi_files.h"

namespace barecount {

class Shim {
 public:
  // Also reads the key manager beside it. Throws InputError.
  explicit Shim(const Path& file);
  // From a copy of that machine's boot folder, or from the folder of its package. An InputError if there is
  // none, or if it would revoke a boot loader there.
  static Shim in_folder(const Path& folder);

  // `files` have the application as their second stage.
  void put_in_front_of(FolderContents& files) const;
  // What the user must know before a machine boots it.
  std::vector<std::string> notes() const;

 private:
  std::string bytes_;
  SbatLevel level_;
  Path second_stage_;
  FolderContents key_manager_;  // Empty if there was none.
};

}  // namespace barecount
