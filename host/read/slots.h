// The slots of a stick: blank ones for a new image, and the records in used ones.
#pragma once

#include <string>

#include "host/read/log_reader.h"
#include "host/system/files.h"
#include "kernel/machine/save/slot_format.h"

namespace barecount {

inline constexpr uint64_t kMaxSlotBytes = 256 << 20;

std::string blank_slot(std::string_view path, uint64_t size = kSlotBytes);

// Whether a file that starts like this is a disk or a FAT partition.
bool is_disk(std::string_view start);

// These two return whether anything was ever saved there. Problems start with `name` and go to `sink`.
bool read_slot(std::string_view bytes, const std::string& name, RecordSink& sink);
// An InputError if it has no slots at all.
bool read_disk(const Descriptor& disk, const std::string& name, RecordSink& sink);

// Whether `file` is an image with a used slot.
bool holds_saved_results(const Path& file);

}  // namespace barecount
