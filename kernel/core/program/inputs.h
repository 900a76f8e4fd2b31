// What a program is given besides its arguments: standard input, files and an environment.
#pragma once

#include "kernel/core/program/elf.h"

namespace barecount {

inline constexpr size_t kMaxInputFiles = 100'000;
inline constexpr size_t kMaxPathBytes = 4095, kMaxFileNameBytes = 255;  // As under Linux.

// Many files in one, which the command writes.
inline constexpr std::string_view kArchiveSuffix = ".archive";
bool is_archive_name(std::string_view name);

struct InputFile {
  enum class Kind : uint8_t { File, Folder, Link };

  Kind kind = Kind::File;
  bool is_for_loader = false;  // The command has found it, and the user did not name it.
  std::string_view path = {};  // Absolute, or from the program's working folder.
  Bytes bytes = {};            // A link's are its target.
  std::string_view hash = {};  // Their SHA-256.
};

struct Inputs {
  std::optional<Bytes> standard_input = {};
  std::span<const InputFile> files = {};
  std::string_view environment = {};  // Words, still quoted.

  // Of all that the user named. Empty if that is nothing.
  Text<64> hash() const;
};

inline constexpr Inputs kNoInputs;

// Nothing for a static program. `end` is that of its address space.
Result<std::optional<Program>> find_loader(const Program& program, const Inputs& inputs, uint64_t end);

void put_archive_start(Sink& sink, size_t files);
void put_archived(Sink& sink, const InputFile& file);

// The files point into the archive.
class ArchiveReader {
 public:
  static Result<ArchiveReader> open(Bytes archive);

  size_t size() const { return size_; }
  Result<InputFile> next();

 private:
  ArchiveReader(Bytes rest, size_t size) : rest_(rest), size_(size) {}

  Bytes rest_;
  size_t size_;
};

}  // namespace barecount
