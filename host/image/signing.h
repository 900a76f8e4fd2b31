// Signs a UEFI application with the user's own key, and puts shim in front of it if that is wanted.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "host/system/files.h"

namespace barecount {

struct SigningOptions {
  std::optional<Path> key, certificate;
  bool uses_shim = false;
};

// By name, with their bytes.
using FolderContents = std::map<Path, std::string>;

// What the firmware starts. If that is shim, it starts the second, and the third enrols the fourth.
inline constexpr const char *kFirstStage = "bootx64.efi", *kSecondStage = "grubx64.efi",
                            *kKeyManager = "mmx64.efi", *kCertificateFile = "barecount.cer";
inline constexpr std::array kUefiFiles{kFirstStage, kSecondStage, kKeyManager, kCertificateFile};

class Signer {
 public:
  // Reads the key, and asks on the terminal for its pass phrase if it has one. Throws InputError.
  explicit Signer(const SigningOptions& options);

  bool has_key() const { return key_.is_open(); }
  // As it is, if there is no key.
  std::string sign(std::string application) const;
  // The signed application, alone or behind shim.
  FolderContents uefi_files(std::string application) const;

 private:
  Descriptor key_;  // In memory only, and with no pass phrase.
  std::string certificate_pem_, certificate_der_;
  bool uses_shim_;
};

}  // namespace barecount
