// The event tables that a command works with.
#pragma once

#include <memory>
#include <string>

#include "host/system/files.h"
#include "kernel/core/events/event_file.h"

namespace barecount {

class EventData {
 public:
  // Those that the build has made. A RunError if their file is missing or damaged.
  static const EventData& bundled();
  // Those of --event-data, which come before the bundled ones. With no folder, the bundled ones alone.
  // Throws InputError.
  static std::shared_ptr<const EventData> with_folder(const std::optional<Path>& folder);

  EventData(const EventData&) = delete;
  EventData(std::string bytes, std::optional<Path> path);

  const EventFile& file() const { return file_; }
  const std::vector<EventTable>& tables() const { return tables_; }
  // A file that holds them, for as long as this object lasts.
  const Path& path() const { return path_; }

 private:
  std::string bytes_;
  std::optional<TemporaryFolder> folder_;
  Path path_;
  EventFile file_;
  std::vector<EventTable> tables_;
};

// What the build keeps as events.bin: a folder's tables, and libpfm4's for the CPUs that are older than
// those.
std::string compile_bundled_events(const Path& folder);

}  // namespace barecount
