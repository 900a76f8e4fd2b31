// What a program is given besides its arguments: standard input, files and an environment.
#pragma once

#include "kernel/core/program/elf.h"

namespace barecount {

inline constexpr size_t kMaxInputFiles = 100'000, kMaxLibraries = 4096;
inline constexpr size_t kMaxPathBytes = 4095, kMaxFileNameBytes = 255;  // As under Linux.

// Many files in one, which the command writes.
inline constexpr std::string_view kArchiveSuffix = ".archive";
bool is_archive_name(std::string_view name);

inline constexpr int64_t kClockStartSeconds = 1'000'000'000;

struct FileTime {
  int64_t seconds = kClockStartSeconds;
  uint32_t nanoseconds = 0;
};

struct InputFile {
  enum class Kind : uint8_t { File, Folder, Link };

  Kind kind = Kind::File;
  // False for a library, and for a link or folder that only lies on the way to something.
  bool is_named = true;
  std::string_view path = {};                // Absolute, or from the program's working folder.
  Bytes bytes = {};                          // A link's are its target.
  std::string_view hash = {};                // Their SHA-256.
  std::optional<uint16_t> permissions = {};  // With none, a file is only readable.
  FileTime modified = {};

  std::string_view name() const { return path.substr(path.rfind('/') + 1); }
};

inline bool is_elf(Bytes file) { return as_text(file).starts_with(ELFMAG); }
inline bool is_library_name(std::string_view name) { return name.find(".so") != std::string_view::npos; }

struct Inputs {
  std::optional<Bytes> standard_input = {};
  std::span<const InputFile> files = {};
  std::string_view environment = {};  // Words, still quoted.

  // Of all that the user named, without times and permissions. Empty if that is nothing.
  Text<64> hash() const;
};

inline constexpr Inputs kNoInputs;

// Nothing for a static program. `end` is that of its address space.
Result<std::optional<Program>> find_loader(const Program& program, const Inputs& inputs, uint64_t end);

void put_archive_start(Sink& sink, size_t files);
void put_archived(Sink& sink, const InputFile& file);

// The files point into the archive. Each is checked as it is read.
class ArchiveReader {
 public:
  static Result<ArchiveReader> open(Bytes archive);

  size_t size() const { return size_; }
  Result<InputFile> next();

 private:
  ArchiveReader(Bytes rest, size_t size, bool has_details)
      : rest_(rest), size_(size), files_left_(size), has_details_(has_details) {}

  Bytes rest_;
  size_t size_, files_left_;
  bool has_details_;
};

}  // namespace barecount
