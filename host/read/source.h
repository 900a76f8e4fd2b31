// Any source to records, for `read` and `compare`. A file's kind is known by its content, not by its name.
#pragma once

#include "host/read/qr_pages.h"
#include "host/system/files.h"
#include "kernel/core/plan/boot_settings.h"

namespace barecount {

struct ReadOptions {
  std::optional<std::string> benchmark;
  unsigned baud = kFastestBaud;
};

// Each is a file, a device, - for standard input, or a folder of slots or photos.
class Sources {
 public:
  // An InputError if one is missing, so that nothing has been printed by then.
  explicit Sources(std::vector<Path> paths, ReadOptions options = {});

  // Those that will be opened.
  std::vector<Path> files() const;
  // Whether one is a pipe or a port, whose records cannot be had again.
  bool is_live() const;

  // Returns why each unreadable file is. An InputError if there is nothing else.
  [[nodiscard]] std::vector<std::string> read_all(RecordSink& sink) { return read(paths_.size(), sink); }
  // Reads one source. The QR codes of a run may be in several, and belong to the one that completes them. An
  // InputError if any of its files is unreadable.
  void read_next(RecordSink& sink);

 private:
  std::vector<std::string> read(size_t end, RecordSink& sink);

  std::vector<Path> paths_;
  std::vector<std::vector<Path>> files_;  // For each path.
  size_t next_ = 0;
  ReadOptions options_;
  QrPages codes_;
};

}  // namespace barecount
