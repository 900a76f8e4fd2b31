// Many files as one, in cpio's "newc" format, which `cpio -t` lists. A loader then has one file to load.
#pragma once

#include <optional>
#include <span>

#include "kernel/core/base/result.h"

namespace barecount {

// The archive's path as a module, and the name of its section in the UEFI application.
inline constexpr std::string_view kArchivePath = "/boot/files.cpio", kArchiveSection = ".files";
// If this is the first file, it holds words such as a command line has.
inline constexpr std::string_view kOptionsPath = "/options";

struct BootFile {
  std::string_view path;  // From the top of the medium, as in /programs/loop.
  std::span<char> bytes;
};

// Removes the first file from `archive`. Nothing at the trailer.
Result<std::optional<BootFile>> take_archived_file(std::span<char>& archive);
std::string_view options_in_archive(std::span<char> archive);

// `mode` is as stat gives it. A link's bytes are its target.
inline constexpr uint32_t kPlainFileMode = 0100644;
void put_archived_file(Sink& sink, std::string_view path, std::string_view bytes,
                       uint32_t mode = kPlainFileMode, uint32_t modified = 0);
void put_archive_trailer(Sink& sink);

}  // namespace barecount
