// The files in the folder from which UEFI starts the image.
#pragma once

#include <array>
#include <map>
#include <string>

#include "host/system/files.h"

namespace barecount {

// By name, with their bytes.
using FolderContents = std::map<Path, std::string>;

inline constexpr size_t kMaxUefiFileBytes = size_t{1} << 30;

// What the firmware starts: the application, or shim.
inline constexpr const char* kFirstStage = "bootx64.efi";
// What shim starts, and its key manager. A shim is built for one name of each. The second are SUSE's.
inline constexpr std::array kSecondStages{"grubx64.efi", "grub.efi"},
    kKeyManagers{"mmx64.efi", "MokManager.efi"};
// For the key manager to enrol.
inline constexpr const char* kCertificateFile = "barecount.cer";

inline constexpr std::array kUefiFiles{kFirstStage,     kSecondStages[0], kSecondStages[1],
                                       kKeyManagers[0], kKeyManagers[1],  kCertificateFile};

// The one that is our application.
inline Path application_name(const FolderContents& files) {
  for (const char* name : kSecondStages) {
    if (files.contains(name)) return name;
  }
  return kFirstStage;
}

inline bool needs_shim(const FolderContents& files) { return application_name(files) != kFirstStage; }

// As UEFI spells a path, with no NUL at its end.
inline std::string ucs2_path(std::string_view ascii) {
  std::string letters;
  for (const char letter : ascii) letters += {letter == '/' ? '\\' : letter, '\0'};
  return letters;
}

}  // namespace barecount
