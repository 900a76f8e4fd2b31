// Signs a UEFI application with the user's own key, and puts shim in front of it if that is wanted.
#pragma once

#include <optional>

#include "host/image/shim.h"

namespace barecount {

struct SigningOptions {
  std::optional<Path> key, certificate;
  bool uses_own_shim = false;  // That of the machine on which the files are staged.
  std::optional<Path> shim_folder;
};

class Signer {
 public:
  // Reads the key, and asks on the terminal for its pass phrase if it has one. Throws InputError.
  explicit Signer(const SigningOptions& options);

  bool has_key() const { return key_.is_open(); }
  const std::optional<Shim>& shim() const { return shim_; }
  // As it is, if there is no key.
  std::string sign(std::string application) const;
  // The signed application, alone or as shim's second stage. A machine's own shim is left for `stage` to add.
  FolderContents uefi_files(std::string application) const;

 private:
  Descriptor key_;  // In memory only, and with no pass phrase.
  std::string certificate_pem_, certificate_der_;
  bool uses_shim_;
  std::optional<Shim> shim_;
};

}  // namespace barecount
