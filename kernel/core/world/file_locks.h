// The locks of flock(2) and fcntl(2). There is one process, but its open files can hold each other up.
#pragma once

#include "kernel/core/world/file_tree.h"

namespace barecount {

struct FileLock {
  enum class Type : uint16_t { Shared, Exclusive, Unlocked };  // F_RDLCK, F_WRLCK and F_UNLCK
  static constexpr Range kWholeFile{0, uint64_t{1} << 63};

  const void* owner = nullptr;  // An open file, or null for the process.
  bool is_flock = false;        // The two calls do not see each other's locks.
  Type type = Type::Unlocked;
  Range bytes = kWholeFile;
  FileLock* next = nullptr;
};

class FileLocks {
 public:
  explicit FileLocks(PagePool& pool) : locks_(pool) {}

  // Another owner's that stands in the way, or null.
  static const FileLock* conflict(const FileNode& file, const FileLock& wanted);
  // Replaces what its owner holds of those bytes. False when memory has run out.
  bool set(FileNode& file, FileLock wanted);
  void release(FileNode& file, const void* owner);

 private:
  bool add(FileNode& file, FileLock lock);

  Slab<FileLock> locks_;
};

}  // namespace barecount
