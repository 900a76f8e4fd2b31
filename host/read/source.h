// One source that `read` was given. Its kind is known by its content, not by its name.
#pragma once

#include "host/read/qr_pages.h"
#include "host/system/files.h"
#include "kernel/core/plan/boot_settings.h"

namespace barecount {

struct ReadOptions {
  std::optional<std::string> benchmark;
  unsigned baud = kFastestBaud;
};

// The slots of a mounted stick, or the slots and photos in any other folder. An InputError if there are none.
std::vector<Path> sources_in_folder(const Path& folder);

enum class SourceKind : uint8_t { Records, Import, Codes, FreeSlot };

// Pages of QR codes go to `codes`. An InputError if nothing in the source can be read.
SourceKind read_source(const Path& source, const ReadOptions& options, RecordSink& sink, QrPages& codes);

}  // namespace barecount
