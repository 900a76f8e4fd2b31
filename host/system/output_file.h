// A file that the user named with -o or the like. It has one writer, and a failed write spoils nothing.
#pragma once

#include <optional>

#include "host/system/files.h"

namespace barecount {

class OutputFile {
 public:
  // An InputError if it is read-only, a disk, or in use by another writer. "-" is standard output.
  explicit OutputFile(const Path& path, std::string_view flag = "-o", mode_t new_mode = 0666);
  // Removes what was written since the last commit().
  ~OutputFile();

  bool is_standard_output() const { return is_standard_output_; }
  // Whether an older file is there. Until commit(), the writing then goes to a new file beside it.
  bool keeps_old_file() const { return staging_.has_value(); }

  void write(std::string_view bytes);
  // Keeps what has been written so far. If there is an older file, renames the new one over it.
  void commit();

 private:
  void open_locked(std::string_view flag, mode_t new_mode);

  Path name_, target_;  // As given; and with no links, if it is a regular file.
  Descriptor file_, old_file_;
  std::optional<TemporaryFolder> staging_;
  off_t written_ = 0, committed_ = 0;
  bool is_standard_output_ = false, is_new_ = false;
};

inline std::optional<OutputFile> open_output(const std::optional<Path>& path, std::string_view flag) {
  return path ? std::make_optional<OutputFile>(*path, flag) : std::nullopt;
}
inline bool takes_standard_output(const std::optional<OutputFile>& file) {
  return file && file->is_standard_output();
}

}  // namespace barecount
