// The plan and the programs as one archive, and the UEFI application with that inside it.
#pragma once

#include "host/image/contents.h"

namespace barecount {

// `options` are the kernel's BootOptions, for a loader that passes none.
std::string archive_of(const ImageContents& contents, std::string_view options = "");

// An InputError if the kernel could not load it. The same contents give the same bytes.
std::string application_with(const ImageContents& contents, std::string_view options);

// The options inside an application. Nothing if it has no archive, or is no application at all.
std::optional<std::string> options_in(std::string application);
// The files in that archive.
ImageContents contents_in(std::string application);

}  // namespace barecount
